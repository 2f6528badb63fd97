"""A Hub on loopback for the real client: the routes that pushing and `load_dataset` use, and faults on request.

It starts on import, because the client reads HF_ENDPOINT once.
"""

import base64
import hashlib
import json
import re
import threading
import uuid
from dataclasses import dataclass, field
from fnmatch import fnmatch
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from ruamel.yaml import YAML

TOKEN, READ_TOKEN = "hf_mayWrite0123456789", "hf_mayOnlyRead"
PAGE = 7
"""The real Hub's pages are longer. Short ones make every listing take several."""
REPO = r"(?P<name>[^/]+/[^/]+?)"


class Refusal(Exception):
    def __init__(self, status, message="refused", headers=None):
        self.reply = status, {"error": message}, headers or {}


class HangUp(Exception):
    """Close the connection without a reply."""


@dataclass
class Repo:
    private: bool = False
    kind: str = "dataset"
    commits: dict = field(default_factory=dict)
    refs: dict = field(default_factory=dict)

    def commit(self, changes):
        """A value of None deletes the file."""
        files = (self.files() if self.refs else {}) | changes
        self.refs["main"] = uuid.uuid4().hex + "0" * 8
        self.commits[self.refs["main"]] = {path: data for path, data in sorted(files.items()) if data is not None}
        return self.refs["main"]

    def resolve(self, revision):
        if (commit := self.refs.get(revision or "main", revision)) not in self.commits:
            raise Refusal(404, headers={"X-Error-Code": "RevisionNotFound"})
        return commit

    def files(self, revision="main"):
        return self.commits[self.resolve(revision)]


def is_lfs(path):
    return path.endswith((".parquet", ".png", ".keras", ".onnx", ".npz", ".h5"))


def oid(path, data):
    return (hashlib.sha256(data) if is_lfs(path) else hashlib.sha1(b"blob %d\0" % len(data) + data)).hexdigest()


class Hub:
    def reset(self):
        self.repos, self.blobs, self.requests = {}, {}, []
        self.before, self.after = {}, {}
        """By a route's name, a list of what to do at its next calls: an exception to raise, or a function."""
        return self

    def create(self, name, private=False, kind="dataset"):
        self.repos[name] = Repo(private, kind)
        self.repos[name].commit({".gitattributes": b"*.parquet filter=lfs\n"})
        return self.repos[name]

    def writes(self):
        return [route for method, route in self.requests if method in ("POST", "PUT")]

    def answer(self, request):
        for methods, pattern, route in ROUTES:
            if request.command in methods and (found := re.fullmatch(pattern, urlsplit(request.path).path)):
                self.requests.append((request.command, route.__name__))
                keys = {key: value and unquote(value) for key, value in found.groupdict().items()}
                if request.command == "POST" and request.token != TOKEN:
                    raise Refusal(403 if request.token == READ_TOKEN else 401, "You don't have the rights")
                if "name" in keys:
                    keys["repo"] = self.repos.get(keys["name"])
                    kind = "dataset" if re.match("(/api)?/datasets/", request.path) else "model"
                    if not keys["repo"] or keys["repo"].kind != kind or (keys["repo"].private and not request.token):
                        raise Refusal(404 if request.token else 401, headers={"X-Error-Code": "RepoNotFound"})
                self._interfere(self.before, route)
                reply = route(self, request, **keys)
                self._interfere(self.after, route)
                return reply if isinstance(reply, tuple) else (200, reply, {})
        raise Refusal(404)

    def _interfere(self, plans, route):
        if plans.get(route.__name__):
            fault = plans[route.__name__].pop(0)
            if isinstance(fault, Exception):
                raise fault
            fault()

    def new(self, request):
        asked = json.loads(request.body)
        name = f"{asked['organization']}/{asked['name']}"
        kind = asked.get("type") or "model"
        url = f"{ADDRESS}{'/datasets' * (kind == 'dataset')}/{name}"
        if name in self.repos:
            return 409, {"error": "exists", "url": url}, {}
        self.create(name, bool(asked.get("private")) or asked.get("visibility") == "private", kind)
        return {"url": url}

    def validate(self, request):
        YAML(typ="safe").load(json.loads(request.body)["content"].split("---\n")[1])
        return {}

    def info(self, request, name, repo, revision):
        siblings = [{"rfilename": path} for path in repo.files(revision)]
        return {"id": name, "sha": repo.resolve(revision), "private": repo.private, "siblings": siblings}

    def tree(self, request, name, repo, revision, folder):
        query, prefix = parse_qs(urlsplit(request.path).query), f"{folder}/" if folder else ""
        recursive, start = query.get("recursive", [""])[0].lower() == "true", int(query.get("cursor", [0])[0])
        found = [e for path, e in _entries(repo.files(revision)).items() if path.startswith(prefix)]
        if not found:
            raise Refusal(404, headers={"X-Error-Code": "EntryNotFound"})
        found = [entry for entry in found if recursive or "/" not in entry["path"][len(prefix) :]]
        link = f'<{ADDRESS}{urlsplit(request.path).path}?recursive={recursive}&cursor={start + PAGE}>; rel="next"'
        return 200, found[start : start + PAGE], {"Link": link} if start + PAGE < len(found) else {}

    def download(self, request, name, repo, revision, path):
        headers = {"X-Repo-Commit": repo.resolve(revision)}
        if (data := repo.files(revision).get(path)) is None:
            raise Refusal(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
        headers["ETag"] = f'"{oid(path, data)}"'
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers["Range"] or ""):
            start, end = int(span[1]), min(int(span[2] or len(data)), len(data) - 1)
            return 206, data[start : end + 1], headers | {"Content-Range": f"bytes {start}-{end}/{len(data)}"}
        return 200, data, headers

    def preupload(self, request, name, repo):
        asked, held = json.loads(request.body), repo.files()
        rules = (asked.get("gitIgnore") or held.get(".gitignore", b"").decode()).split()
        return {
            "files": [
                {
                    "path": path,
                    "uploadMode": "lfs" if is_lfs(path) else "regular",
                    "shouldIgnore": any(fnmatch(path, rule) for rule in rules),
                    "oid": oid(path, held[path]) if path in held else None,
                }
                for path in (file["path"] for file in asked["files"])
            ]
        }

    def batch(self, request, name, repo):
        objects = json.loads(request.body)["objects"]
        for blob in objects:
            if blob["oid"] not in self.blobs:
                blob["actions"] = {"upload": {"href": f"{ADDRESS}/blobs/{blob['oid']}"}}
        return {"transfer": "basic", "objects": objects}

    def upload(self, request, sha256):
        assert hashlib.sha256(request.body).hexdigest() == sha256
        self.blobs[sha256] = request.body
        return {}

    def commit(self, request, name, repo):
        changes = {}
        for line in map(json.loads, request.body.splitlines()):
            kind, value = line["key"], line["value"]
            if kind == "header":
                if value.get("parentCommit", repo.refs["main"]) != repo.refs["main"]:
                    raise Refusal(412, "A commit has happened since. Please refresh and try again.")
            elif kind == "deletedFile":
                if value["path"] not in repo.files():
                    raise Refusal(404, headers={"X-Error-Code": "EntryNotFound"})
                changes[value["path"]] = None
            else:
                changes[value["path"]] = (
                    self.blobs[value["oid"]] if "oid" in value else base64.b64decode(value["content"])
                )
        commit = repo.commit(changes)
        return {"commitUrl": f"{ADDRESS}/datasets/{name}/commit/{commit}", "commitOid": commit}

    def xet(self, request, name, repo):
        """Xet storage itself is not here: asking for a token fails as `xet_status` says."""
        raise Refusal(self.xet_status)

    def tag(self, request, name, repo, revision):
        if (tag := json.loads(request.body)["tag"]) in repo.refs:
            raise Refusal(409, "Tag reference exists already")
        repo.refs[tag] = repo.resolve(revision)
        return {}


def _entries(files):
    entries = {}
    for path, data in files.items():
        for slash in re.finditer("/", path):
            entries[path[: slash.start()]] = {"type": "directory", "path": path[: slash.start()], "oid": "0" * 40}
        entries[path] = {"type": "file", "path": path, "size": len(data), "oid": oid(path, data)[:40]}
        if is_lfs(path):
            entries[path]["lfs"] = {"oid": oid(path, data), "size": len(data), "pointerSize": 130}
    return entries


API = f"/api/(?:datasets|models)/{REPO}"
ROUTES = [
    ("POST", "/api/repos/create", Hub.new),
    ("POST", "/api/validate-yaml", Hub.validate),
    ("GET", f"{API}(?:/revision/(?P<revision>[^/]+))?", Hub.info),
    ("GET", f"{API}/tree/(?P<revision>[^/]+)(?:/(?P<folder>.*))?", Hub.tree),
    ("GET HEAD", f"(?:/datasets)?/{REPO}/resolve/(?P<revision>[^/]+)/(?P<path>.+)", Hub.download),
    ("POST", f"{API}/preupload/main", Hub.preupload),
    ("POST", rf"(?:/datasets)?/{REPO}\.git/info/lfs/objects/batch", Hub.batch),
    ("GET", f"{API}/xet-write-token/main", Hub.xet),
    ("PUT", "/blobs/(?P<sha256>.+)", Hub.upload),
    ("POST", f"{API}/commit/main", Hub.commit),
    ("POST", f"{API}/tag/(?P<revision>[^/]+)", Hub.tag),
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.token = (self.headers["Authorization"] or "").removeprefix("Bearer ")
        try:
            status, content, headers = HUB.answer(self)
        except Refusal as refusal:
            status, content, headers = refusal.reply
        except HangUp:
            return
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    do_HEAD = do_POST = do_PUT = do_GET

    def log_message(self, *_):
        pass


HUB = Hub().reset()
_server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
threading.Thread(target=_server.serve_forever, daemon=True).start()
ADDRESS = f"http://127.0.0.1:{_server.server_port}"
