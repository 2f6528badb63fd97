"""S3 on loopback: moto, behind a switch that fails chosen requests."""

import logging
import re
import threading
import uuid
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import boto3
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server


@dataclass
class S3:
    port: int = 0
    client: Any = None
    bucket: str = field(default_factory=lambda: uuid.uuid4().hex)
    keys: list[str] = field(default_factory=list)
    fails: Callable[[str, str], bool] = lambda method, path: False
    failure: tuple[str, str] = ("500 Internal Server Error", "InternalError")
    regions: set[str] = field(default_factory=set)
    refuses_unsigned: bool = False

    def uri(self, path):
        return f"s3://{self.bucket}/{path}?endpoint_override=127.0.0.1:{self.port}&scheme=http&region=us-east-1"

    def put(self, key, data):
        self.client.put_object(Bucket=self.bucket, Key=key, Body=data)

    def tree(self, prefix):
        """Without the empty `folder/` objects that pyarrow leaves when it deletes."""
        pages = self.client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=f"{prefix}/")
        keys = [entry["Key"] for page in pages for entry in page.get("Contents", []) if entry["Key"][-1] != "/"]
        read = self.client.get_object
        return {key[len(prefix) + 1 :]: read(Bucket=self.bucket, Key=key)["Body"].read() for key in keys}


@contextmanager
def serving_s3(certificate=None):
    """With `certificate`, the paths of a certificate and its key, the server speaks HTTPS."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3, moto = S3(), DomainDispatcherApplication(create_backend_app)

    def app(environ, start_response):
        s3.keys += re.findall(r"Credential=(\w+)", environ.get("HTTP_AUTHORIZATION", ""))
        s3.regions.update(re.findall(r"Credential=\w+/\d+/([\w-]+)", environ.get("HTTP_AUTHORIZATION", "")))
        if s3.refuses_unsigned and "HTTP_AUTHORIZATION" not in environ:
            status, code = "403 Forbidden", "AccessDenied"
        elif s3.fails(environ["REQUEST_METHOD"], environ["PATH_INFO"]):
            status, code = s3.failure
        else:
            return moto(environ, start_response)
        environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        start_response(status, [("Content-Type", "application/xml")])
        page = f"<Error><Code>{code}</Code><Message>Planted.</Message></Error>"
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [page.encode()]

    server = make_server("127.0.0.1", 0, app, threaded=True, ssl_context=certificate)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    s3.port = server.port
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing", "region_name": "us-east-1"}
    scheme, verify = ("https", certificate[0]) if certificate else ("http", None)
    s3.client = boto3.client("s3", endpoint_url=f"{scheme}://127.0.0.1:{s3.port}", verify=verify, **keys)
    s3.client.create_bucket(Bucket=s3.bucket)
    try:
        yield s3
    finally:
        server.shutdown()
