/** A temporary failure: another attempt may succeed. */
export class Unreachable extends Error {
  constructor(
    message: string,
    /** The machine took the connection, and then did not answer. */
    readonly isSilent = false,
  ) {
    super(message);
  }
}

export function noAnswer(seconds: number, isSilent = false): Unreachable {
  return new Unreachable(`no answer in ${seconds} s`, isSilent);
}
