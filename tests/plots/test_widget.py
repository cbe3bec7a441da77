import base64
import io
import json
import re

import jax
import jax.numpy as jnp
import matplotlib.pyplot as plt
import numpy as np
import pytest
from PIL import Image

from coercivity import plots
from coercivity.plots.widget import STATIC_SWITCH


def line(ax, slope):
    ax.plot([0, 1], [0, slope])
    ax.set(xlim=(0, 1), ylim=(0, 3))
    return f"slope <{slope}>"


def decode(address):
    picture = Image.open(io.BytesIO(base64.b64decode(address.split(",")[1])))
    return np.asarray(picture.convert("RGB"), dtype=float)


def test_both_readers_see_the_same_frames(monkeypatch):
    slider, readout, view = plots.explore(line, slope=[1, 2, 3]).children
    assert readout.value == "slope &lt;2&gt;"
    live = []
    for slider.index in range(3):
        live.append(decode(re.search(r'src="(.*)"', view.value)[1]))

    monkeypatch.setenv(STATIC_SWITCH, "1")
    html = plots.explore(line, slope=[1, 2, 3])._repr_mimebundle_()[0]["text/html"]
    data = json.loads(re.search(r'json">(.*)</script>', html)[1])
    assert data["readouts"] == ["slope <1>", "slope <2>", "slope <3>"]
    for position, frame in enumerate(map(decode, data["frames"])):
        differences = [np.abs(frame - picture).max() for picture in live]
        assert differences.pop(position) < 40 < min(differences)


@pytest.mark.parametrize("static", ["", "1"])
def test_a_failing_first_frame_raises(monkeypatch, static):
    monkeypatch.setenv(STATIC_SWITCH, static)
    with pytest.raises(ZeroDivisionError):
        plots.explore(lambda ax, h: 1 / h, h=[1, 0])


def test_drawing_with_pyplot_is_refused_instead_of_showing_empty_axes():
    with pytest.raises(ValueError, match=r"ax\.plot"):
        plots.explore(lambda ax, h: plt.plot([0, h]), h=(1, 2, 3))
    assert plt.get_fignums() == []


def test_a_failing_move_is_shown_to_the_reader():
    slider, readout, view = plots.explore(lambda ax, h: 1 / h, h=[0, 1]).children
    with pytest.raises(ZeroDivisionError):
        slider.index = 0
    assert "ZeroDivisionError" in readout.value
    assert view.value == ""


def test_the_site_counts_compilations_after_the_first_frame(monkeypatch):
    monkeypatch.setenv(STATIC_SWITCH, "1")
    wave = jax.jit(lambda x, k: jnp.sin(k * x))
    steady = plots.explore(lambda ax, k: ax.plot(wave(np.ones(9), k)), k=np.array([1.0, 2.0]))
    growing = plots.explore(lambda ax, n: ax.plot(wave(np.ones(n), 1.0)), n=[2, 3, 4])
    assert (steady.cost["compilations"], growing.cost["compilations"]) == (0, 2)


def test_too_many_frames_are_refused_before_any_is_drawn(monkeypatch):
    monkeypatch.setenv(STATIC_SWITCH, "1")
    with pytest.raises(ValueError, match="10 × 10 frames"):
        plots.explore(pytest.fail, a=range(10), b=range(10))


def test_a_slider_starts_at_the_nearest_value_and_can_name_its_values():
    assert plots.Slider([0.1, 1.0, 10.0], start=8).start == 2
    named = plots.Slider({"sine": np.sin, "cosine": np.cos}, start="sine")
    assert named.values[named.start] is np.sin


@pytest.mark.parametrize(
    ("values", "start", "message"),
    [
        (3, None, "list, range or array"),
        ("abc", None, "list, range or array"),
        ((0, 1, 0.1), None, "min, max, step"),
        ([1], None, "at least two"),
        ([1.0, np.nan], None, "NaN"),
        ([1.0001, 1.0002], None, "widen format"),
        (["a", "b"], "c", "start must be"),
    ],
)
def test_a_bad_range_names_its_fault(values, start, message):
    with pytest.raises((TypeError, ValueError), match=message):
        plots.Slider(values, start=start)
