import { setTimeout as sleep } from "node:timers/promises";
import { tailLine } from "../system/sanitise";
import type { Channel, Transport } from "./channel";
import { SshError } from "./connection";
import type { Link } from "./login/link";
import type { Session } from "./login/session";

const MAX_REFUSALS = 20;

/** A link, and how many commands run over it. */
interface Lane {
  link: Link;
  running: number;
}

/** Runs commands over the one session of a link, or of two where sshd has `MaxSessions 1`. */
export class RemoteTransport implements Transport {
  readonly name: string;
  private readonly lanes: [Lane, ...Lane[]];

  constructor(
    readonly link: Link,
    private readonly waitSeconds: () => number | undefined,
  ) {
    this.name = link.name;
    this.lanes = [{ link, running: 0 }];
  }

  async prepare(command: string): Promise<void> {
    await this.link.session(this.waitSeconds(), command);
  }

  watchQueue(listener: (isQueued: boolean) => void, signal: AbortSignal): void {
    this.link.watchQueue(listener, signal);
  }

  overdue(seconds: number): SshError {
    return this.link.overdue(seconds);
  }

  /** Nothing of the script has been sent at this point, so trying again cannot run it twice. */
  async open(command: string, signal: AbortSignal): Promise<Channel> {
    let reconnected = false;
    for (let idleRefusals = 0, loneRefusals = 0; ;) {
      signal.throwIfAborted();
      const lane = this.lanes.find(({ running }) => running === 0) ?? this.lanes[0];
      const session = await lane.link.session(this.waitSeconds());
      try {
        return await this.exec(lane, session, command, signal);
      } catch (error) {
        signal.throwIfAborted();
        if (session.ended.aborted) {
          // A link that died while idle, as in a reboot, shows it only now.
          if (reconnected || session.ended.reason instanceof SshError) throw this.lost(session);
          reconnected = true;
        } else if (lane.running > 0 || idleRefusals++ < MAX_REFUSALS) {
          // The one command that runs may be the node's lock, which ends only after this one.
          if (lane.running === 1 && ++loneRefusals >= MAX_REFUSALS && this.lanes.length === 1) {
            this.lanes.push({ link: this.link.duplicate(), running: 0 });
          }
          // sshd allows only MaxSessions commands at once.
          await sleep(lane.running > 1 ? 200 : 50);
        } else if (session.isBorrowed) {
          // The commands of the login's owner use all its sessions.
          lane.link.drop();
          idleRefusals = 0;
        } else {
          const cause = tailLine((error as Error).message);
          throw new SshError(
            "login",
            `${this.name} refuses to run a command (${cause}). Check \`MaxSessions\` in its sshd_config.`,
          );
        }
      }
    }
  }

  drop(): void {
    for (const { link } of this.lanes) link.drop();
  }

  private lost({ ended }: Session): SshError {
    if (ended.reason instanceof SshError && ended.reason.kind === "lost") return ended.reason;
    const cause = tailLine((ended.reason as Error).message);
    const fix = "What was running there may go on. Check the node and the network, then run again.";
    return new SshError("lost", `Lost the connection to ${this.name}: ${cause}. ${fix}`);
  }

  private async exec(lane: Lane, session: Session, command: string, signal: AbortSignal): Promise<Channel> {
    const { ended } = session;
    ended.throwIfAborted();
    let lose = (): void => undefined;
    const loss = new Promise<never>((_, reject) => (lose = () => reject(this.lost(session))));
    ended.addEventListener("abort", lose);
    const channel = await Promise.race([session.open(command, signal), loss]).catch((error: unknown) => {
      ended.removeEventListener("abort", lose);
      throw error;
    });
    lane.running++;
    const release: Channel["release"] = (kill, group) => {
      lane.running--;
      ended.removeEventListener("abort", lose);
      channel.release(kill, group);
    };
    return { ...channel, closed: Promise.race([loss, channel.closed]), release };
  }
}
