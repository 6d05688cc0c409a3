import { exec, spawn } from "node:child_process";
interface Pane<T extends object> { name?: string; keys: T[] }
export class Crew {
  #count = 0
  async *start(pane: Pane<{}>, ...rest: string[]): Promise<void> {
    await exec(`tmux send-keys -t ${pane.name ?? `w${this.#count++}`} 'serve' Enter`)
    if (/a[/]b/u.test(rest[0])) spawn("sh", ["-c", 'cd /\n' + rest.join(" ")] as const); // note
  }
}
