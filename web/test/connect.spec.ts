// The official Connect client against the listener, in both of the protocol's encodings.

import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-web";
import { ErrorInfoSchema } from "../src/gen/google/rpc/status_pb";
import { HistoryService } from "../src/gen/notelith/v1/history_service_pb";
import { NoteService } from "../src/gen/notelith/v1/note_service_pb";
import { QueryService } from "../src/gen/notelith/v1/query_service_pb";
import { expect, test } from "./fixtures";

for (const useBinaryFormat of [false, true]) {
  for (const useHttpGet of [false, true]) {
    test(`calls, streams and errors: binary ${useBinaryFormat}, GET ${useHttpGet}`, async ({
      site,
    }) => {
      const transport = createConnectTransport({ baseUrl: site.url, useBinaryFormat, useHttpGet });
      const [notes, source] = [
        createClient(NoteService, transport),
        `s${useBinaryFormat}${useHttpGet}`,
      ];
      const data = new TextEncoder().encode("Ærø + [[b]]");
      const { revision, created } = await notes.importBatch({
        source,
        files: [{ path: "å +.md", data }],
      });
      expect(created).toBe(1);
      expect((await notes.getNote({ source, ref: "å +" })).note?.content).toBe("Ærø + [[b]]");

      const missing = await notes.getNote({ source, ref: "b" }).catch((error) => error);
      expect(missing.code).toBe(Code.NotFound);
      expect(ConnectError.from(missing).findDetails(ErrorInfoSchema)).toMatchObject([
        { reason: "NOTE_NOT_FOUND" },
      ]);

      const rows = async (statement: string) => {
        const replies = createClient(QueryService, transport).runQuery({
          statement,
          sources: [source],
        });
        let count = 0;
        for await (const reply of replies) count += reply.rows.length;
        return count;
      };
      expect(await rows("UNWIND range(1, 3000) AS n RETURN n")).toBe(3000);
      await expect(rows("RETURN nobody")).rejects.toMatchObject({ code: Code.InvalidArgument });

      const stop = new AbortController();
      const history = createClient(HistoryService, transport);
      for await (const { change } of history.watch(
        { afterRevision: revision },
        { signal: stop.signal },
      )) {
        if (change) {
          expect(change.versions).toMatchObject([{ path: "b.md" }]);
          break;
        }
        await notes.writeNote({ source, path: "b.md", body: { case: "content", value: "" } });
      }
      stop.abort();
    });
  }
}
