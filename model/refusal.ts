/** One node cannot have what its settings ask for. `field` is the setting to point at. */
export class NodeRefusal extends Error {
  constructor(
    readonly field: string,
    reason: string,
    fix: string,
  ) {
    super([reason, ...fix.split("\n")].filter(Boolean).join("\n  "));
  }
}

/** Turns an error from a source or a file into a refusal that names the setting. */
export async function reading<T>(
  field: string,
  reason: string,
  fix: string,
  read: () => Promise<T>,
): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof MirrorError)
      throw new NodeRefusal("mirror", "The mirror lacks files that this node needs.", error.message);
    const isFileError = error instanceof Error && "syscall" in error;
    if (!(error instanceof SourceError) && !isFileError) throw error;
    throw new NodeRefusal(field, reason, `${error.message}\n${fix}`);
  }
}

/** A source cannot be read, or cannot give what is asked. The message is the node's output. */
export class SourceError extends Error {}

/** The message names the files that a mirror cannot give, and the fix. */
export class MirrorError extends SourceError {
  constructor(reasons: string[], { fix }: { fix: string }) {
    const more = reasons.length > 8 ? [`And ${reasons.length - 8} more.`] : [];
    super([...reasons.slice(0, 8), ...more, fix].join("\n"));
  }
}
