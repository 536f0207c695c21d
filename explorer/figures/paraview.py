"""The predicted fields of one design as a VTK file."""

import numpy as np
import pyvista as pv
from vtkmodules.vtkIOXML import vtkXMLUnstructuredGridWriter

from explorer.figures import labels
from explorer.study.geometry import Design
from explorer.study.sampling import Grid
from explorer.surrogates.model import Model

_NODES = (513, 257)  # along x and y


def predicted_fields(model: Model, design: Design) -> bytes:
    """A .vtu of the fluid alone, in the study's units, with NAME and NAME_std for each field."""
    description, flow = model.description, model.flow(design)
    x0, x1, y0, y1 = description.extent
    # With the landmarks among its lines, the grid follows the walls exactly.
    marks = description.geometry.landmarks(design) if description.geometry else np.empty((2, 0))
    lines = np.linspace(x0, x1, _NODES[0]), np.linspace(y0, y1, _NODES[1])
    grid = Grid(*(np.union1d(even, more) for even, more in zip(lines, marks, strict=True)))
    mesh = pv.RectilinearGrid(*grid)
    for name in description.fields:
        mean, std = flow.estimate(name, grid)
        mesh.point_data[name], mesh.point_data[f"{name}_std"] = mean.ravel(), std.ravel()

    wet = np.isfinite(mean)
    centres = Grid(*((axis[1:] + axis[:-1]) / 2 for axis in grid))
    cells = wet[1:, 1:] & wet[1:, :-1] & wet[:-1, 1:] & wet[:-1, :-1]
    cells &= np.isfinite(flow.estimate(name, centres).mean)
    fluid = mesh.extract_cells(
        np.flatnonzero(cells).tolist(), pass_cell_ids=False, pass_point_ids=False
    )
    units = {"x, y": description.length_unit} | {n: s.unit for n, s in description.fields.items()}
    texts = {
        "design": [f"{name} = {value:g}" for name, value in design.items()],
        "units": [f"{name} [{unit or '-'}]" for name, unit in units.items()],
        "provenance": [labels.provenance(model)],
    }
    for name, items in texts.items():
        fluid.field_data[name] = [item.encode("ascii", "namereplace").decode() for item in items]
    writer = vtkXMLUnstructuredGridWriter()
    writer.SetInputData(fluid)
    writer.SetDataModeToBinary()
    writer.WriteToOutputStringOn()
    writer.Write()
    return str(writer.GetOutputString()).encode()
