import matplotlib.pyplot as plt
import numpy as np
import pytest
from geomstats.geometry.pre_shape import PreShapeSpace
from matplotlib.animation import AbstractMovieWriter
from numpy.testing import assert_allclose

from geomstats_pns import PNS, TangentPCA
from geomstats_pns.plotting import animate_descent, animate_shape_mode, plot_globe, plot_shape_mode
from tests.samples import make_nested_spheres

ARC = make_nested_spheres(30, [0.7], arc=4, random_state=0)


class Watcher(AbstractMovieWriter):
    """Plays an animation, and keeps what a function reads off each frame."""

    def __init__(self, animation, read):
        super().__init__()
        self.read, self.frames = read, []
        animation.save("unused", writer=self)

    def setup(self, fig, outfile, dpi=None):
        self.fig = fig

    def grab_frame(self, **options):
        self.frames.append(np.array(self.read(self.fig.axes[0])))

    def finish(self):
        pass


def places(ax):
    return np.sort(ax.collections[-1].get_offsets(), axis=0)


def test_the_descent_goes_from_the_data_to_their_reconstructions_to_the_mean():
    model = PNS(n_components=1).fit(ARC)
    frames = Watcher(animate_descent(model, ARC, view=(20, 30), n_frames=4), places).frames
    stops = [ARC, ARC, *map(model.inverse_transform, [model.transform(ARC), np.zeros((30, 1))])]
    assert_allclose(frames, [places(plot_globe(rows, view=(20, 30))) for rows in stops], atol=1e-9)


@pytest.mark.parametrize("ambient_dim", [2, 3])
def test_a_shape_swings_between_the_ends_of_the_still_picture(rng, ambient_dim):
    X = rng.normal(size=(5, ambient_dim)) + rng.normal(0, 0.1, (30, 5, ambient_dim))
    model = PNS(PreShapeSpace(5, ambient_dim), 2).fit(X)

    def landmarks(line):
        return getattr(line, "get_data_3d", line.get_data)()

    low, mean, high = map(landmarks, plot_shape_mode(model, 2).lines[2::2])
    animation = animate_shape_mode(model, 2, n_frames=4)
    frames = Watcher(animation, lambda ax: landmarks(ax.lines[-1])).frames
    assert_allclose(frames, [mean, high, mean, low])


def test_a_notebook_gets_a_player_and_no_second_figure():
    ax = plt.figure(figsize=(2, 2)).add_subplot(projection="3d")
    html = animate_descent(PNS().fit(ARC), ARC, n_frames=2, ax=ax)._repr_html_()
    assert html.count("data:image/png") == 2
    assert not plt.get_fignums()


def test_only_pns_descends():
    with pytest.raises(TypeError, match="fitted PNS"):
        animate_descent(TangentPCA().fit(ARC), ARC)
