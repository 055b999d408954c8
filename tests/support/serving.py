"""A running `thaw serve`, and a plain client for it."""

import http.client
import json
import os
import re
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

PATIENCE = 120


def eventually(condition):
    """Waits for a condition, and returns its value."""
    end = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.01)
    return value


def event(kind, user, item, value=None, **more):
    return {"FeedbackType": kind, "UserId": user, "ItemId": item, "Value": value, **more}


def path_of(*parts):
    return "/api/" + "/".join(quote(part, safe="") for part in parts)


class Server:
    """Listens on a free port of the loopback address."""

    def __init__(self, program, model, *options, key=None):
        self.model, self.key = Path(model), key
        self.folder = Path(f"{model}.data")
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115
        words = [
            str(word) for word in (program, "serve", model, "--listen", "127.0.0.1:0", *options)
        ]
        variables = {**os.environ, "THAW_API_KEY": key or ""}
        self.process = subprocess.Popen(words, stderr=self.errors, env=variables)
        self.port = int(eventually(self.find_port)[1])
        self.url = f"http://127.0.0.1:{self.port}"

    def find_port(self):
        assert self.process.poll() is None, self.log()
        return re.search(r"serving at http://127.0.0.1:(\d+) ", self.log())

    def log(self):
        return os.pread(self.errors.fileno(), 1 << 20, 0).decode()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def send(self, method, path, body=None, headers=None):
        """The status and the text. A header whose value is None is left out."""
        headers = {"Content-Type": "application/json", "X-API-Key": self.key, **(headers or {})}
        payload = body if isinstance(body, bytes | None) else json.dumps(body)
        connection = self.connect()
        try:
            sent = {name: value for name, value in headers.items() if value is not None}
            connection.request(method, path, payload, sent)
            response = connection.getresponse()
            return response.status, response.read().decode(errors="replace")
        finally:
            connection.close()

    def __call__(self, method, path, body=None, headers=None, status=200):
        """The JSON of a success, or the text of a failure."""
        found, text = self.send(method, path, body, headers)
        assert found == status, text
        return json.loads(text) if status < 300 else text

    def get(self, path, **options):
        return self("GET", path, **options)

    def post(self, *events):
        return self("POST", "/api/feedback", list(events))

    def scores(self, user, query="n=1000"):
        listed = self.get(f"{path_of('recommend', user)}?{query}", headers={"X-API-Version": "2"})
        return {entry["Id"]: entry["Score"] for entry in listed}

    def pages(self, path, name, length=1000):
        cursor, entries = "", []
        while True:
            page = self.get(f"{path}?n={length}&cursor={cursor}")
            entries += page[name]
            if not (cursor := page["Cursor"]):
                return entries

    def totals(self):
        """All the feedback: the value of each type, user and item."""
        entries = self.pages("/api/feedback", "Feedback")
        totals = {(e["FeedbackType"], e["UserId"], e["ItemId"]): e["Value"] for e in entries}
        assert len(totals) == len(entries)
        return totals

    def retrain(self):
        return self("POST", "/api/retrain?wait=true")

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            self.process.send_signal(how)
        expected = -signal.SIGKILL if how == signal.SIGKILL else 0
        assert self.process.wait(PATIENCE) == expected, self.log()
