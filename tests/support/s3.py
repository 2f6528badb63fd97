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
def serving_s3():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    s3, moto = S3(), DomainDispatcherApplication(create_backend_app)

    def app(environ, start_response):
        s3.keys += re.findall(r"Credential=(\w+)", environ.get("HTTP_AUTHORIZATION", ""))
        if not s3.fails(environ["REQUEST_METHOD"], environ["PATH_INFO"]):
            return moto(environ, start_response)
        environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        start_response("500 Internal Server Error", [("Content-Type", "application/xml")])
        return [b"<Error><Code>InternalError</Code><Message>Planted.</Message></Error>"]

    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    s3.port = server.port
    keys = {"aws_access_key_id": "testing", "aws_secret_access_key": "testing", "region_name": "us-east-1"}
    s3.client = boto3.client("s3", endpoint_url=f"http://127.0.0.1:{s3.port}", **keys)
    s3.client.create_bucket(Bucket=s3.bucket)
    try:
        yield s3
    finally:
        server.shutdown()
