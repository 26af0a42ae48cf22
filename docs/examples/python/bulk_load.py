"""Loads a directory of HFiles into HBase: python bulk_load.py WORKFLOW_ID SOURCE TABLE"""

import argparse
import asyncio
import contextlib
import json
import logging
import sys
from datetime import timedelta
from typing import Any

from temporalio.client import Client, WorkflowFailureError, WorkflowHandle, WorkflowQueryFailedError
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import ApplicationError, WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

Json = dict[str, Any]

POLL_SECONDS = 1
QUERY_TIMEOUT = timedelta(seconds=10)

log = logging.getLogger(__name__)


class LoadError(Exception):
    """`code` is `Stuck` or `Paused` if the load is still open, and otherwise why it ended."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(f"{code}: {message}")
        self.code = code


async def load(workflow_id: str, request: Json, task_queue: str = "hbase-bulkload") -> Json:
    """Starts a load, or attaches to the open one with this ID, and returns its result."""
    settings = ClientConfig.load_client_connect_config()
    settings.setdefault("target_host", "localhost:7233")
    client = await Client.connect(**settings)
    workflow = "hbaseImport" if "inputs" in request else "hbaseBulkLoad"
    try:
        handle = await client.start_workflow(
            workflow, request, id=workflow_id, task_queue=task_queue
        )
    except WorkflowAlreadyStartedError:
        earlier = await attach(client.get_workflow_handle(workflow_id))
    else:
        log.info("Started %s, run %s", workflow_id, handle.result_run_id)
        return await watch(handle)

    # That load took the files that were there when it began. Another run takes any newer ones.
    try:
        later = await load(workflow_id, request, task_queue)
    except LoadError as error:
        # The emptied source may be gone by now, and the new cells past their TTL.
        if earlier["outcome"] == "loaded" and error.code in ("NoFiles", "CellsMissing"):
            return earlier
        raise
    return later if later["outcome"] == "loaded" else earlier


async def attach(handle: WorkflowHandle[Any, Json]) -> Json:
    """Tries a stuck load once more. A pause stays."""
    description = await handle.describe()
    log.info("Attached to %s, run %s", handle.id, description.run_id)
    try:
        await handle.signal("retry")
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:  # It has just ended.
            raise
    return await watch(handle)


async def watch(handle: WorkflowHandle[Any, Json]) -> Json:
    result = asyncio.ensure_future(handle.result())
    halt = asyncio.ensure_future(follow(handle))
    try:
        await asyncio.wait([result, halt], return_when=asyncio.FIRST_COMPLETED)
        if not result.done():
            raise halt.result()
        return result.result()
    except WorkflowFailureError as error:
        if isinstance(error.cause, ApplicationError):
            raise LoadError(error.cause.type or "Unexpected", error.cause.message) from None
        raise LoadError("Cancelled", str(error.cause)) from None
    finally:
        result.cancel()
        halt.cancel()


async def follow(handle: WorkflowHandle[Any, Json]) -> LoadError:
    """Logs the progress until the load waits for a person."""
    logged = None
    while True:
        await asyncio.sleep(POLL_SECONDS)
        # Only a worker can answer, and there may be none just now.
        with contextlib.suppress(RPCError, WorkflowQueryFailedError):
            status = await handle.query("status", rpc_timeout=QUERY_TIMEOUT)
            if status["state"] == "paused":
                return LoadError("Paused", "To go on, send the signal resume.")
            if status["state"] == "stuck":
                causes = [f"{o['cause']} {o.get('remedy', '')}" for o in status["obstacles"]]
                return LoadError("Stuck", "\n".join(causes))
            if (line := f"{status['percent']}% {status['phase']}") != logged:
                log.info("%s", logged := line)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workflow_id")
    parser.add_argument("source")
    parser.add_argument("table")
    parser.add_argument("--task-queue", default="hbase-bulkload")
    args = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    request = {"source": args.source, "table": args.table}
    try:
        print(json.dumps(asyncio.run(load(args.workflow_id, request, args.task_queue))))
    except LoadError as error:
        log.error("%s", error)
        return 3 if error.code in ("Stuck", "Paused") else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
