import * as z from "zod";
import { line, mapping, text, textThat } from "../../input/values";

/** A finding that `audit` lists apart, and does not count. */
export interface IgnoreInput {
  /** The finding's code, such as `unattended-upgrades`. */
  code: string;
  /** Only the finding about this package, file or GPU. */
  subject?: string;
  reason: string;
  /** The last day on which it is ignored, such as `2027-03-31`. */
  until: string;
}

const date = textThat(
  (it) => z.iso.date().safeParse(it).success,
  "a date",
  "Write the year, month and day, such as 2027-03-31.",
);

export const ignore: z.ZodType<IgnoreInput[]> = z.array(
  mapping({
    code: line.describe("The finding's code, such as unattended-upgrades."),
    subject: line.describe("Only the finding about this package, file or GPU.").optional(),
    reason: text.describe("Why it is ignored.").transform((it) => it.trim().replace(/\s+/g, " ")),
    until: date.describe("The last day on which it is ignored, such as 2027-03-31."),
  }),
);
