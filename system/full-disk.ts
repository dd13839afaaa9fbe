export function isDiskFull(error: unknown): boolean {
  return ["ENOSPC", "EDQUOT"].includes((error as NodeJS.ErrnoException | undefined)?.code ?? "");
}

export function fullDiskText(place: string | undefined): string {
  return (
    `This machine's disk is full, or your quota on it is used up${place ? `, at ${place}` : ""}.\n` +
    "  Free some space here, not on the nodes."
  );
}
