"""As much of the Hub's HTTP interface as uploading and downloading a model take."""

import base64
import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        # For each repository, whether it is private, and its commits in order: from hash to files.
        self.private, self.commits = {}, {}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (headers | {"Content_Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_POST(self):
        hub, path = self.server, urlsplit(self.path).path
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked['organization']}/{asked['name']}"
            hub.private.setdefault(name, bool(asked.get("private")) or asked.get("visibility") == "private")
            hub.commits.setdefault(name, {"0" * 40: {}})
            return self.reply({"url": f"{hub.address}/{name}"})
        if "/preupload/" in path:
            return self.reply(
                {
                    "files": [
                        {"path": file["path"], "uploadMode": "regular", "shouldIgnore": False}
                        for file in json.loads(body)["files"]
                    ]
                }
            )
        if match := re.fullmatch(r"/api/models/(.+)/commit/main", path):
            files = dict([*hub.commits[match[1]].values()][-1])
            for line in map(json.loads, body.splitlines()):
                if line["key"] == "file":
                    files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            hub.commits[match[1]][commit := hashlib.sha1(body).hexdigest()] = files
            return self.reply({"commitUrl": f"{hub.address}/{match[1]}/commit/{commit}", "commitOid": commit})
        return self.reply({})

    def do_GET(self):
        hub = self.server
        pattern = r"(?:/api/models)?/([^/]+/[^/]+)(?:/(resolve|tree|revision)/([^/]+)/?(.*))?"
        match = re.fullmatch(pattern, unquote(urlsplit(self.path).path))
        if not match or match[1] not in hub.commits:
            return self.reply({}, 404, X_Error_Code="RepoNotFound")
        name, action, revision, path = match.groups()
        commit = revision if revision in hub.commits[name] else [*hub.commits[name]][-1]
        files = hub.commits[name][commit]
        if action == "tree":
            return self.reply(
                [
                    {"type": "file", "path": file, "size": len(content), "oid": "0"}
                    for file, content in files.items()
                    if file.startswith(path)
                ]
            )
        if action != "resolve":
            return self.reply(
                {
                    "id": name,
                    "sha": commit,
                    "private": hub.private[name],
                    "siblings": [{"rfilename": file} for file in files],
                }
            )
        if path not in files:
            return self.reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=commit)
        return self.reply(files[path], X_Repo_Commit=commit, ETag=f'"{hashlib.sha1(files[path]).hexdigest()}"')

    do_HEAD = do_GET
