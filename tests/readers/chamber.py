"""A 3-D mesh of the injector, in metres, to carry fields whose right answers are formulas."""

import numpy as np
import pyvista as pv

DESIGN = {"l_r": 5.0, "d_c": 8.0, "of": 2.7}


def mesh(degrees=(-15, 15), design=DESIGN, around=4, along=24):
    """Hexahedra, with the paper's 0.25 mm cut from the wedge's tip."""
    tip, wall = -design["l_r"], design["d_c"]
    x = np.r_[-40, -20, tip, tip / 2, np.linspace(0, 96.67, along + 1)]
    r = np.r_[0.25, 1, 2, 2.5, np.linspace(3, wall, 6)]
    x, r, angle = np.meshgrid(x, r, np.radians(np.linspace(*degrees, around + 1)), indexing="ij")
    grid = pv.StructuredGrid(x / 1e3, r * np.cos(angle) / 1e3, r * np.sin(angle) / 1e3)
    cx, cr, _ = cylindrical(grid.cell_centers())
    solid = ((cx < 0) & (cr > 3)) | ((cx < tip) & (cr > 2) & (cr < 2.5))
    return grid.extract_cells(~solid, pass_cell_ids=False, pass_point_ids=False)


def cylindrical(mesh):
    """x and r in mm, and the angle, of each node."""
    x, y, z = 1e3 * mesh.points.T
    return x, np.hypot(y, z), np.arctan2(z, y)


def temperature(x, r):
    return 1000 + 10 * x + 50 * r


def save(path, degrees=(-15, 15), design=DESIGN, around=4, **formulas):
    """Each formula takes x, r and the angle."""
    volume = mesh(degrees, design, around)
    for name, formula in (formulas or {"T": lambda x, r, a: temperature(x, r)}).items():
        volume.point_data[name] = formula(*cylindrical(volume))
    volume.save(path)
    return path
