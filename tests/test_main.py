import matplotlib.pyplot as plt
import pytest

from geomstats_pns.__main__ import main


def test_the_command_prints_the_summary_then_the_comparison_and_saves_a_figure(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    main([])
    text = capsys.readouterr().out
    assert text.index("Principal nested spheres of 50") < text.index("PNS wins")
    assert plt.imread(tmp_path / "cities.png").std() > 0.05


def test_the_name_of_the_output_sets_its_format(tmp_path):
    main(["--output", str(tmp_path / "figure.pdf")])
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("name", "message"), [("figure.txt", "picture format"), ("no/figure.png", "does not exist")]
)
def test_a_bad_output_is_refused_before_any_work(name, message, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["--output", str(tmp_path / name)])
    printed = capsys.readouterr()
    assert message in printed.err
    assert not printed.out
