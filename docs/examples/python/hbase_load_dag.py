"""An Airflow DAG that bulk loads HBase. It needs bulk_load.py beside it in the DAG folder."""

import asyncio
from datetime import timedelta

from airflow.sdk import Param, dag, get_current_context, task

import bulk_load


@dag(
    schedule=None,
    params={
        "source": Param("/data/out", type="string"),
        "table": Param("events", type="string"),
    },
)
def hbase_load() -> None:
    @task(retries=1, retry_delay=timedelta(seconds=10), multiple_outputs=False)
    def load() -> dict[str, int]:
        context = get_current_context()
        instance, params = context["ti"], context["params"]
        # Every try of this task has the same ID, and so attaches to the load that is open.
        workflow_id = f"{instance.dag_id}/{instance.run_id}/{instance.task_id}"
        request = {"source": params["source"], "table": params["table"]}
        result = asyncio.run(bulk_load.load(workflow_id, request))
        return result["totals"]

    load()


hbase_load()
