// Keeps a few lines at the bottom of the terminal up to date.
import type { Writable } from "node:stream";

const redrawMs = 200;
let openPrompts = 0;
let erase = (): void => {};

/** Takes the view off the screen while a question is asked. */
export async function withoutLiveView<T>(ask: () => Promise<T>): Promise<T> {
  openPrompts++;
  erase();
  return ask().finally(() => openPrompts--);
}

/** Draws `frame` on stderr until the returned function is called. */
export async function startLiveView(frame: (columns: number, rows: number) => string): Promise<() => void> {
  const { createLogUpdate } = await import("log-update");
  const { stderr } = process;
  const write = stderr.write.bind(stderr);
  const screen = { write, isTTY: true, columns: 0, rows: 0 };
  // To hide the cursor, the library would install signal handlers of its own.
  const draw = createLogUpdate(screen as unknown as Writable, { showCursor: true });
  const timer = setInterval(() => {
    // A terminal that was never given a size reports 0.
    Object.assign(screen, { columns: stderr.columns || 80, rows: stderr.rows || 24 });
    if (openPrompts === 0) draw(frame(screen.columns, screen.rows));
  }, redrawMs).unref();
  erase = draw.clear;
  process.on("exit", draw.clear);
  // Any other message, such as ssh's request to touch a security key, goes above the view.
  stderr.write = ((...args: Parameters<typeof write>) => {
    draw.clear();
    return write(...args);
  }) as typeof write;
  return () => {
    clearInterval(timer);
    draw.clear();
    process.off("exit", draw.clear);
    stderr.write = write;
  };
}
