"""What a task is sent, on each engine."""

from tests.support.spreading import items_unpickled, partitions_of


def test_a_task_is_sent_its_own_item_alone_on_the_embedded_engine(spark, tmp_path):
    assert items_unpickled(tmp_path, spark) == ([0, 1, 2, 3, 4], 5)


def test_a_task_is_sent_its_own_item_alone_on_apache_spark(apache_spark, tmp_path):
    assert apache_spark(items_unpickled, tmp_path) == ([0, 1, 2, 3, 4], 5)
    assert apache_spark(partitions_of, [7, 8, 9]) == [0, 1, 2]
