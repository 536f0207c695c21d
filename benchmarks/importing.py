"""Time and memory of importing 3-D cases, and how both grow with the number of cases.

The meshes are 30° wedges of the injector with formulas for fields: only their size matters.
Usage: python -m benchmarks.importing [--cells 1000000] [--cases 10]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyvista as pv

from benchmarks.harness import command, heading, machine, row


def wedge(cells, recess, radius):
    """Hexahedra with OpenFOAM's averages on them: twelve numbers a cell."""
    n = round((cells / 23.2) ** (1 / 3))

    def lines(marks, counts):
        parts = zip(marks, marks[1:], counts, strict=False)
        return np.unique([v for a, b, k in parts for v in np.linspace(a, b, round(k * n) + 1)])

    x = lines([-40, -recess, 0, 96.67], [1, 0.5, 7])
    r = lines([0.25, 2, 2.5, 3, radius], [0.75, 0.25, 0.25, 1.75])
    x, r, angle = np.meshgrid(x, r, np.radians(np.linspace(-15, 15, n + 2)), indexing="ij")
    grid = pv.StructuredGrid(x / 1e3, r * np.cos(angle) / 1e3, r * np.sin(angle) / 1e3)
    x, y, z = 1e3 * grid.cell_centers().points.T
    r = np.hypot(y, z)
    mixing = np.exp(-(((r - 2.25) / (0.3 + np.abs(x + recess) / 30)) ** 2))
    fields = {"TMean": 280 + 3000 * mixing, "O2Mean": 1 - mixing, "ZMean": mixing / 4}
    fields |= {"UMean": np.outer(200 - 90 * mixing, [1, 0.1, 0.01])}
    fields |= {"UPrime2Mean": np.outer(mixing, [900, 400, 400, 90, 9, 9])}
    grid.cell_data.update({name: values.astype(np.float32) for name, values in fields.items()})
    solid = ((x < 0) & (r > 3)) | ((x < -recess) & (r > 2) & (r < 2.5))
    return grid.extract_cells(~solid, pass_cell_ids=False, pass_point_ids=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=1_000_000)
    parser.add_argument("--cases", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), ["l_r,d_c,of,file"]
        for n, share in enumerate(np.linspace(0, 1, options.cases)):
            mesh = wedge(options.cells, recess := 2 + 12 * share, radius := 13 - 6 * share)
            mesh.save(folder / f"{n}.vtu")
            lines.append(f"{recess},{radius},2.77,{n}.vtu")
        megabytes = (folder / "0.vtu").stat().st_size / 1e6
        print(f"{mesh.n_cells:,} cells and {megabytes:.0f} MB a case; {machine()}\n")
        counts = sorted({max(1, options.cases // 5), max(2, options.cases // 2), options.cases})
        heading("Plane", *(f"{n} cases" for n in counts), "A case", "100 cases, by that line")
        for plane in ("z=0", "wedge"):
            found = []
            for count in counts:
                (table := folder / "cases.csv").write_text("\n".join(lines[: count + 1]))
                where = "--workspace", folder / "workspace", "--name", "les", "--replace"
                found.append(
                    command("import", table, *where, "--like", "injector", "--plane", plane)
                )
            each, start = np.polyfit(counts, [seconds for seconds, _ in found], 1)
            cells = (f"{seconds:.1f} s, {gigabytes:.2f} GB" for seconds, gigabytes in found)
            row(plane, *cells, f"{each:.2f} s", f"{(start + 100 * each) / 60:.1f} min")


if __name__ == "__main__":
    main()
