// Lays out a large graph off the page's thread.

import { type Problem, solve } from "./forces";

addEventListener("message", ({ data }: MessageEvent<Problem>) => postMessage(solve(data)));
