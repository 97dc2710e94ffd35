"""The model proposes tasks, and code owns their ids, order and status."""

from headway.models.replies import TaskReply
from headway.research import task_list
from headway.tools.builtin.calculate import CALCULATE

TOOLS = {"calculate": CALCULATE}


def sum_of(n, **more):
    return TaskReply(tool="calculate", args={"expression": f"{n} + 1"}, **more)


def revised(tasks, *proposed, drop=()):
    return task_list.revise(tasks, proposed, drop, TOOLS)[0]


def ids(tasks):
    return [task["id"] for task in tasks]


def test_the_models_labels_become_ids_also_where_a_task_waits_for_one():
    tasks = revised([], sum_of(1, id="first"), sum_of(2, id="second", after=["first", "nobody"]))
    assert (ids(tasks), tasks[1]["after"], ids(task_list.runnable(tasks))) == (["T1", "T2"], ["T1"], ["T1"])


def test_tasks_cannot_wait_for_each_other():
    tasks = revised([], sum_of(1), sum_of(2, after=["T1"]))
    assert ids(task_list.runnable(revised(tasks, sum_of(1, id="T1", after=["T2", "T1"])))) == ["T1"]


def test_a_task_with_no_arguments_waits_until_they_are_filled_in():
    tasks = revised([], TaskReply(tool="calculate", purpose="Add up"))
    assert task_list.runnable(tasks) == []
    [filled] = task_list.runnable(revised(tasks, TaskReply(id="1", args={"expression": "1 + 1"})))
    assert (filled["id"], filled["tool"], filled["purpose"]) == ("T1", "calculate", "Add up")


def test_the_id_of_a_closed_task_is_not_used_again():
    done = task_list.marked(revised([], sum_of(1)), ["open"], "done")
    assert [(task["id"], task["status"]) for task in revised(done, sum_of(2, id="T1"))] == [
        ("T1", "done"),
        ("T2", "open"),
    ]


def test_a_lookup_is_listed_once_and_made_once():
    [task] = revised([], sum_of(1, times=5), sum_of(1))
    assert task["times"] == 1


def test_dropping_a_task_frees_those_that_wait_for_it():
    tasks = revised(revised([], sum_of(1), sum_of(2, after=["T1"])), drop=["t1"])
    assert ids(task_list.runnable(tasks)) == ["T2"]


def test_tasks_past_the_limit_are_left_out_and_counted():
    tasks, left_out = task_list.revise([], [sum_of(n) for n in range(task_list.MOST_OPEN + 2)], [], TOOLS)
    assert (len(tasks), left_out) == (task_list.MOST_OPEN, 2)


def test_repeats_are_cut_to_the_calls_that_are_left():
    tasks = [task | {"times": 3} for task in revised([], sum_of(1), sum_of(2), sum_of(3))]
    ready = task_list.having_status(task_list.mark_ready(tasks, calls_left=4), "ready")
    assert [task["times"] for task in ready] == [3, 1]


def test_pruning_keeps_every_open_task_and_the_latest_closed_ones():
    [task] = revised([], sum_of(1))
    tasks = [task, *(task | {"id": f"T{n}", "status": "done"} for n in range(2, 21))]
    kept = task_list.prune(tasks)
    assert (kept[0], len(kept), task_list.next_number(kept)) == (task, 1 + task_list.CLOSED_KEPT, 21)
