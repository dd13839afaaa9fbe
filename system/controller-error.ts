/** Work on this machine failed, such as a run of the Pulumi engine or writing a report. The message names the cause and the fix. */
export class ControllerError extends Error {}
