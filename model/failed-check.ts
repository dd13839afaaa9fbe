export interface FailedCheck {
  /** The setting to point at. */
  field: string;
  reason: string;
  fix: string;
}
