export function isDiskFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT"].includes((error as NodeJS.ErrnoException | undefined)?.code ?? "");
}

export function fullDiskText(folder: string | undefined): string {
  return (
    `This machine's disk is full, or your quota on it is used up${folder ? `, at ${folder}` : ""}.\n` +
    "  Free some space here, not on the nodes."
  );
}
