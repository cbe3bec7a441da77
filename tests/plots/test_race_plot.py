import matplotlib.pyplot as plt
import numpy as np
import pytest

from coercivity.plots import race

OURS = [{"cold": 2.0, "warm": 0.2, "error": 1e-3}, {"cold": 3.0, "warm": 0.3, "error": 1e-7}]
PEERS = {
    "jinns": {"trace": [[1, 1e-2], [4, 1e-7], [5, 1e-1]]},
    "DeepXDE": {"trace": [[1, 1e-2], [60, 1e-5]]},
}


def test_a_solver_finishes_when_it_first_meets_the_goal(monkeypatch):
    record = {"goal": 1e-6, "problems": {"toy": {"ours": OURS, "peers": PEERS}}}
    monkeypatch.setattr(race, "recorded", lambda: record)
    assert race.curves("toy")["jinns"][:, 1].tolist() == [1e-2, 1e-7, 1e-7]
    expected = {"cg.solve": 3, "cg.solve, warm": 0.3, "jinns": 4, "DeepXDE": np.inf}
    assert race.finish_times("toy") == expected


def test_every_recorded_solver_is_drawn():
    for name, problem in race.recorded()["problems"].items():
        figure, ax = plt.subplots()
        race.accuracy_against_time(ax, name)
        labels = {text.get_text() for text in ax.get_legend().get_texts()}
        plt.close(figure)
        assert labels == {"cg.solve", "cg.solve, warm", *problem["peers"]}


def test_an_unknown_problem_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=r"one of .*sech"):
        race.curves("cosh")
