import { QueryClientProvider } from "@tanstack/preact-query";
import { render } from "preact";
import { cache } from "./api/cache";
import { App } from "./shell/App";

render(
  <QueryClientProvider client={cache}>
    <App />
  </QueryClientProvider>,
  document.getElementById("app") as HTMLElement,
);
