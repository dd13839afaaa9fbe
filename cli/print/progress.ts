// What the nodes are doing: a live view in a terminal, and plain lines anywhere else.
import { foldedNames } from "../../audit/report/names";
import { counted } from "../../audit/report/text";
import type { RunListener } from "../../engine/node-events";
import { groupedBy } from "../../system/grouped";
import { startLiveView } from "./live-view";
import { type Output, plain } from "./output";

interface Activity {
  node: string;
  line: string;
  start: number;
  end?: number;
}

function duration(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

function cut(text: string, width: number): string {
  return text.length > width ? `${text.slice(0, Math.max(width - 1, 0))}…` : text;
}

/** Nodes that do the same share a row, which has the time of the slowest. */
function rowsOf(activities: Activity[]): { names: string; line: string; time: string }[] {
  return groupedBy(activities, (it) => it.line).map((group) => ({
    names: foldedNames(group.map((it) => it.node)),
    line: group[0].line,
    time: duration(Math.max(...group.map(({ start, end = Date.now() }) => end - start))),
  }));
}

export class Progress implements RunListener {
  private readonly start = Date.now();
  private readonly activities: Activity[] = [];
  private readonly current = new Map<string, Activity>();
  private readonly states = new Map<string, string>();

  constructor(
    private readonly title: string,
    private readonly nodes: string[],
    private readonly onEvent = (): void => {},
  ) {}

  onProgress = (node: string, line: string): void => {
    this.onState(node, "working");
    const activity = { node, line: plain(line).replace(/\s+/g, " "), start: Date.now() };
    this.activities.push(activity);
    this.current.set(node, activity);
  };

  onState = (node: string, state: string): void => {
    const last = this.current.get(node);
    if (last) last.end = Date.now();
    this.current.delete(node);
    if (this.states.get(node) !== "failed") this.states.set(node, state);
    this.onEvent();
  };

  /** The counts, then what is running, with the oldest work first. */
  frame = (columns: number, height: number): string => {
    const states = this.nodes.map((it) => this.states.get(it) ?? "waiting").sort();
    const counts = groupedBy(states, (it) => it).map((it) => `${it.length} ${it[0]}`);
    const heading = `${duration(Date.now() - this.start)} ${this.title} ${counted(states.length, "node")}: ${counts.join(", ")}`;
    const rows = rowsOf([...this.current.values()]);
    const shown = rows.slice(0, Math.max(height - 3, 0));
    const width = Math.min(Math.max(...shown.map((it) => it.names.length)), Math.floor(columns / 3));
    return [
      heading,
      ...shown.map(({ names, line, time }) => `  ${time}  ${cut(names, width).padEnd(width)}  ${line}`),
      ...(rows.length > shown.length ? [`  and ${counted(rows.length - shown.length, "other step")}`] : []),
    ]
      .map((it) => cut(it, columns - 1))
      .join("\n");
  };

  /** Each distinct line once. Some are advice, such as to reboot, and must not vanish with the view. */
  log(): string[] {
    return rowsOf(this.activities).map(({ names, line, time }) => `${time}  ${names}: ${line}`);
  }
}

interface Phase {
  /** Such as `Changing`. */
  title: string;
  nodes: { name: string }[];
  /** Whether its lines stay on the screen afterwards. */
  keepsLog?: boolean;
}

export async function withProgress<T>(
  output: Output,
  { title, nodes, keepsLog }: Phase,
  work: (listener: Required<RunListener>) => Promise<T>,
): Promise<T> {
  if (!process.stderr.isTTY || process.env.TERM === "dumb" || output.verbose)
    return work({ onProgress: (node, line) => output.note(`${node}: ${line}`), onState: () => {} });
  let view: Promise<() => void> | undefined;
  let hasEnded = false;
  const names = nodes.map(({ name }) => name);
  // The view starts with the first event, so a run with nothing to do never loads the library.
  const progress: Progress = new Progress(title, names, () => {
    if (!hasEnded) view ??= startLiveView(progress.frame);
  });
  try {
    return await work(progress);
  } finally {
    hasEnded = true;
    (await view)?.();
    if (keepsLog) progress.log().forEach(output.note);
  }
}

/** Does the same work on all nodes at once, and counts them by the status that it returns. */
export function onEachNode<Node extends { name: string }, Result extends { status: string }>(
  output: Output,
  phase: { title: string; nodes: Node[] },
  work: (node: Node) => Promise<Result>,
): Promise<Result[]> {
  return withProgress(output, phase, ({ onState }) =>
    Promise.all(
      phase.nodes.map(async (node) => {
        onState(node.name, "working");
        const result = await work(node);
        onState(node.name, result.status.replace("-", " "));
        return result;
      }),
    ),
  );
}
