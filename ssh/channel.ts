import type { Readable, Writable } from "node:stream";
import type { SshError } from "./connection";

/** One command, running on a node or on this machine. */
export interface Channel {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves when the command has ended and its output was read. Rejects when the link is lost. */
  closed: Promise<void>;
  /** Lets go of the command. With `kill`, also asks it to stop. `group` is its process group, if it has told. */
  release(kill: boolean, group?: number): void;
}

/** Starts commands on one machine. */
export interface Transport {
  /** How messages name the machine. */
  name: string;
  /** Connects if need be. This has its own timeouts, apart from the script's. `command` is what `open` will be given. */
  prepare(command: string): Promise<void>;
  /** Tells `listener` when connecting starts and stops waiting behind other machines, until `signal` is aborted. */
  watchQueue?(listener: (isQueued: boolean) => void, signal: AbortSignal): void;
  /** How far connecting had come when a caller gave up on it. */
  overdue?(seconds: number): SshError;
  /** The command is given up when `signal` is aborted before it starts. */
  open(command: string, signal: AbortSignal): Promise<Channel>;
  /** Ends every command in flight. */
  drop(): void;
}
