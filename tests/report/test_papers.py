from hasy_lake.report import papers


def test_a_training_gets_its_papers_figure():
    metrics = {"task": "classification", "dataset": "mnist-mix", "model": "frozen", "config": "cmaterdb-bangla"}
    assert papers.reported(metrics) == "95.50%"
    assert papers.reported(metrics | {"dataset": "hasy", "model": "tf-cnn"}) == "81.0% (80.6 to 81.5)"
