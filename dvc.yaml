# `plan` writes one small file per stage, holding its settings and the digests of its code and of the files under
# its `path`. A stage depends on that file and on the layer before it. DVC cannot depend on a list, so the plan of
# `normalize` stands for the dataset's own sources, and its job reads any that DVC has not come to yet.
# Outputs persist, because each step replaces its table atomically and leaves the old one readable if it fails.
# The jobs run on the embedded engine. With MASTER set they go through spark-submit, which is no change to DVC.
vars:
  # So that params.yaml may leave these out.
  - {train: {}, embed: {}}

stages:
  plan:
    cmd: hasy-lake plan
    always_changed: true
    outs:
      - ${lake}/plans: {cache: false}

  fetch:
    foreach: ${sources}
    do:
      cmd: python jobs/fetch.py ${key}
      deps:
        - ${lake}/plans/fetch/${key}.json
      outs:
        - ${lake}/downloads/${key}: {persist: true}

  ingest:
    foreach: ${sources}
    do:
      cmd: python jobs/ingest.py ${key}
      deps:
        - ${lake}/plans/ingest/${key}.json
        - ${lake}/downloads/${key}
      outs:
        - ${lake}/raw/${key}: {persist: true}

  normalize:
    foreach: ${datasets}
    do:
      cmd: python jobs/normalize.py ${key}
      deps:
        - ${lake}/plans/normalize/${key}.json
      outs:
        - ${lake}/normalized/${key}: {persist: true}

  split:
    foreach: ${datasets}
    do:
      cmd: python jobs/split.py ${key}
      deps:
        - ${lake}/plans/split/${key}.json
        - ${lake}/normalized/${key}
      outs:
        - ${lake}/splits/${key}: {persist: true}

  publish:
    foreach: ${datasets}
    do:
      cmd: python jobs/publish.py ${key}
      deps:
        - ${lake}/plans/publish/${key}.json
        - ${lake}/normalized/${key}
        - ${lake}/splits/${key}
      outs:
        - ${lake}/published/${key}: {persist: true}
        - ${lake}/stamps/${key}.json: {persist: true}

  train:
    foreach: ${train}
    do:
      cmd: python jobs/train.py ${key}
      params:
        - train.${key}
      deps:
        - ${lake}/plans/train/${key}.json
        - ${lake}/published/${item.dataset}
      outs:
        - ${lake}/models/${key}/runs: {persist: true}
        - ${lake}/models/${key}/predictions.parquet: {persist: true}
        - ${lake}/models/${key}/classes.json: {persist: true}
      metrics:
        - ${lake}/models/${key}/metrics.json: {persist: true}
      plots:
        - ${lake}/models/${key}/history.json: {persist: true, x: epoch, y: validation_accuracy}

  embed:
    foreach: ${embed}
    do:
      cmd: python jobs/embed.py ${key}
      params:
        - embed.${key}
      deps:
        - ${lake}/plans/embed/${key}.json
        - ${lake}/published/${item.dataset}
      outs:
        - ${lake}/maps/${key}/reference: {persist: true}
        - ${lake}/maps/${key}/map.parquet: {persist: true}
      metrics:
        - ${lake}/maps/${key}/metrics.json: {persist: true}
      plots:
        - ${lake}/maps/${key}/pictures: {persist: true}

  audit:
    foreach: ${datasets}
    do:
      cmd: python jobs/audit.py ${key}
      deps:
        - ${lake}/plans/audit/${key}.json
        - ${lake}/normalized/${key}
        - ${lake}/splits/${key}
        - ${lake}/models
      outs:
        - ${lake}/guesses/${key}: {persist: true}
        - ${lake}/reports/audits/${key}: {persist: true}

  report:
    cmd: hasy-lake report
    deps:
      - ${lake}/plans/report/all.json
      - ${lake}/raw
      - ${lake}/reports/audits
      - ${lake}/models
      - ${lake}/maps
    outs:
      - ${lake}/reports/report.html
