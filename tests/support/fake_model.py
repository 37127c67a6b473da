"""A local endpoint that speaks the chat completions protocol, from a list of answers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class FakeModel:
    """Each answer is a message's content, a status, raw bytes, `HANG`, or a function from a request
    to one of those or to (status, error, headers). The last one repeats.
    """

    HANG = object()

    def __init__(self):
        self.answers, self.requests = [], []
        self._released = threading.Event()
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                model.requests.append({"path": self.path, "headers": dict(self.headers), **body})
                answer = model.answers.pop(0) if len(model.answers) > 1 else model.answers[0]
                answer = answer(body) if callable(answer) else answer
                if isinstance(answer, tuple):
                    self.send_response(answer[0])
                    for header in answer[2:]:
                        self.send_header(*header)
                    self.end_headers()
                    self.wfile.write(json.dumps({"error": {"message": answer[1]}}).encode())
                    return
                if answer is model.HANG:
                    model._released.wait()
                    return
                if isinstance(answer, dict):
                    answer = json.dumps(answer)
                if isinstance(answer, str):
                    answer = json.dumps({"choices": [{"message": {"content": answer}}]}).encode()
                self.send_response(answer if isinstance(answer, int) else 200)
                self.send_header("Retry-After", "0")
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(b"" if isinstance(answer, int) else answer)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._released.set()
        self._server.shutdown()
        self._server.server_close()
