import { useState } from "preact/hooks";
import { cache, tokenWanted } from "../api/cache";
import { api, refusalOf, setToken, token } from "../api/client";
import { isConnected } from "../api/live";

export function SignIn() {
  const [problem, setProblem] = useState(token.peek() && tokenWanted.peek());

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const form = new FormData(event.target as HTMLFormElement);
    setToken(String(form.get("token")).trim(), form.has("remember"));
    try {
      await api.access.getCaller({});
    } catch (error) {
      setToken("");
      const { reason, message } = refusalOf(error);
      return setProblem(reason ? message : "That is no token, or the server cannot be reached.");
    }
    cache.clear();
    isConnected.value = true;
    tokenWanted.value = "";
  }

  return (
    <main>
      <form class="card sign-in" onSubmit={submit}>
        <img src="icon.svg" alt="" width={40} height={40} />
        <h1>This store needs a token</h1>
        <p>
          Its owner makes one with <code>notelith token create NAME --role write</code>.
        </p>
        <input name="token" type="password" aria-label="Token" placeholder="nlt_…" required />
        <label>
          <input name="remember" type="checkbox" /> Remember it in this browser
        </label>
        {problem && (
          <p class="message failure" role="alert">
            {problem}
          </p>
        )}
        <button type="submit" class="primary">
          Open
        </button>
      </form>
    </main>
  );
}
