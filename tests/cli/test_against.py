"""kcts probe --against compares a chip with its design."""

from harness import kcts


def differences(*arguments, status=1):
    said = kcts("probe", *arguments, status=status)
    return [line.split(": ", 1)[1] for line in said.splitlines() if line.startswith("FAIL")]


def profile(folder, text):
    (folder / "chips.toml").write_text("version = 1\n" + text)
    return ["--profile", folder / "chips.toml"]


def test_a_chip_is_its_own_design_in_any_spelling():
    assert differences("--target", "emu:gfx942", "--against", "MI300X", status=0) == []
    assert differences("--target", "emu:sm_90", "--against", "sm90a", status=0) == []


def test_each_difference_from_a_profile_is_named(tmp_path):
    design = profile(tmp_path, '[arch.plan]\nlike = "gfx942"\nshared_kib = 128\nfp8_mfma = false')
    found = differences("--target", "emu:gfx942", *design, "--against", "plan")
    assert found == [
        "shared_kib is 64, where plan has 128",
        "shared_kib_without_opt_in is 64, where plan has 128",
        "fp8_mfma is true, where plan has false",
    ]


def test_what_the_probe_does_not_find_is_a_difference():
    found = "\n".join(differences("--target", "emu:gfx90a", "--against", "gfx942"))
    assert "accumulator.fp8 was not found, where gfx942 has { block = 16" in found


def test_the_design_takes_the_tables_place(tmp_path):
    chip = [*profile(tmp_path, "[arch.gfx942]\nshared_kib = 32"), "--target", "emu:gfx942"]
    assert differences(*chip) != []
    assert differences(*chip, "--against", "gfx942", status=0) == []


def test_an_unknown_design_is_refused():
    assert "gfx942" in kcts("probe", "--target", "emu:gfx942", "--against", "gfx9422x", status=2)
