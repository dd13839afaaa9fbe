/** A failure that another attempt may not have. */
export class Unreachable extends Error {}

/** Nothing came in time. */
export class NoAnswer extends Unreachable {
  constructor(seconds: number) {
    super(`no answer in ${seconds} s`);
  }
}
