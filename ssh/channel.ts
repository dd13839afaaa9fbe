import type { Readable, Writable } from "node:stream";
import type { SshError } from "./connection";

/** One command, running on a node or on this machine. */
export interface Channel {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves when the command has ended and its output was read. Rejects when the link is lost. */
  closed: Promise<void>;
  /**
   * Releases the command. With `kill`, it also asks the command to stop. `group` is its process group, if that is
   * known.
   */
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
  /** The error for a caller that timed out while connecting. It says how far the connection had come. */
  overdue?(seconds: number): SshError;
  /** The command is given up when `signal` is aborted before it starts. */
  open(command: string, signal: AbortSignal): Promise<Channel>;
  /** Ends every command in flight. */
  drop(): void;
}
