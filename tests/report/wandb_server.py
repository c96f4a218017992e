"""As much of a Weights & Biases server as the real client needs to log a run, on a port of this machine."""

import gzip
import json
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.projects, self.history, self.summary = {}, defaultdict(list), {}  # by run id
        self.deleted, self.refusing = set(), None
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def query(self, text, variables):
        run = variables.get("name")
        if "upsertBucket" in text:
            run = run or variables["id"]
            if run in self.deleted:
                return 409, {"errors": [{"message": f"run {run} was previously created and deleted"}]}
            project = {
                "name": self.projects.setdefault(run, variables.get("project")),
                "entity": {"name": "me"},
            }
            bucket = {"id": run, "name": run, "displayName": variables.get("displayName"), "project": project}
            return 200, {"data": {"upsertBucket": {"bucket": bucket}}}
        if "createRunFiles" in text:
            files = [{"name": name, "uploadUrl": f"{self.url}/upload"} for name in variables["files"]]
            return 200, {"data": {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": files}}}
        if "RunResumeStatus" in text:
            exists = run in self.projects and run not in self.deleted
            return 200, {"data": {"model": {"bucket": self.resumed(run) if exists else None}}}
        return 200, {"data": {"viewer": {"id": "1", "entity": "me", "username": "me", "flags": "{}"}}}

    def resumed(self, run):
        rows = self.history[run]
        return {
            "id": run,
            "name": run,
            "historyLineCount": len(rows),
            "eventsLineCount": 0,
            "logLineCount": 0,
            "historyTail": json.dumps([json.dumps(row) for row in rows[-1:]]),
            "eventsTail": "[]",
            "summaryMetrics": json.dumps(self.summary.get(run, {})),
            "config": "{}",
            "wandbConfig": '{"t": {}}',
        }

    def stream(self, run, files):
        if self.refusing == "figures":
            return 403, {"error": "over quota"}
        if chunk := files.get("wandb-history.jsonl"):
            start = chunk["offset"]  # lines that are sent again replace those that are there
            self.history[run][start : start + len(chunk["content"])] = map(json.loads, chunk["content"])
        if chunk := files.get("wandb-summary.json"):
            self.summary[run] = json.loads(chunk["content"][-1])
        return 200, {}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body)
        if self.path.endswith("/file_stream"):
            status, answer = self.server.stream(self.path.split("/")[-2], request.get("files") or {})
        else:
            status, answer = self.server.query(request["query"], request.get("variables") or {})
        self.reply(status, answer)

    def do_PUT(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(403 if self.server.refusing == "files" else 200, {})

    def reply(self, status, answer):
        content = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
