"""Small files in each solver's layout. All hold T = 300 + 10 x + 5 y and U = (2 + x, y, 0)."""

import shutil
import struct

import h5py
import numpy as np
import pyvista as pv

NX, NY = 5, 4
X, Y = (v.ravel() for v in np.meshgrid(np.linspace(0, 4, NX), np.linspace(0, 1.5, NY)))
POINTS = np.c_[X, Y, 0 * X]
_NODE = np.arange(NX * NY).reshape(NY, NX)
QUADS = np.stack([_NODE[:-1, :-1], _NODE[:-1, 1:], _NODE[1:, 1:], _NODE[1:, :-1]], -1).reshape(
    -1, 4
)
CENTRES = POINTS[QUADS].mean(axis=1)


def temperature(points):
    return 300 + 10 * points[:, 0] + 5 * points[:, 1]


def velocity(points):
    return np.c_[2 + points[:, 0], points[:, 1], 0 * points[:, 0]]


T, U = temperature(POINTS), velocity(POINTS)


def grid():
    mesh = pv.UnstructuredGrid({pv.CellType.QUAD: QUADS}, POINTS)
    mesh.point_data.update({"T": T, "U": U})
    return mesh


def rows(*columns, separator=" "):
    return "".join(
        separator.join(map(repr, row)) + "\n" for row in np.column_stack(columns).tolist()
    )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def saved(data, path, **options):
    data.save(path, **options)
    return path


def multiblock(folder):
    halves = [grid().extract_cells(half) for half in np.split(np.arange(len(QUADS)), 2)]
    wall = grid().extract_feature_edges()
    return saved(pv.MultiBlock({"a": halves[0], "b": halves[1], "wall": wall}), folder / "m.vtm")


def series(folder):
    early = grid()
    early["T"] = 0 * T
    early.save(folder / "1.vtu")
    grid().save(folder / "2.vtu")
    steps = "".join(f'<DataSet timestep="{n}" part="0" file="{n}.vtu"/>' for n in (1, 2))
    text = f'<VTKFile type="Collection"><Collection>{steps}</Collection></VTKFile>'
    return write(folder / "run.pvd", text)


def xdmf(folder, data="data.h5"):
    with h5py.File(folder / "data.h5", "w") as file:
        file.update({"cells": QUADS, "points": POINTS, "T0": 0 * T, "T1": T, "U": U})

    def item(name, shape, kind='NumberType="Float" Precision="8"'):
        return f'<DataItem Format="HDF" Dimensions="{shape}" {kind}>{data}:/{name}</DataItem>'

    cells = item("cells", f"{len(QUADS)} 4", 'NumberType="Int"')
    steps = "".join(
        f'<Grid Name="fluid"><Time Value="{n}"/>'
        f'<Topology TopologyType="Quadrilateral" NumberOfElements="{len(QUADS)}">{cells}</Topology>'
        f'<Geometry GeometryType="XYZ">{item("points", f"{len(X)} 3")}</Geometry>'
        f'<Attribute Name="T" Center="Node">{item(f"T{n}", len(X))}</Attribute>'
        f'<Attribute Name="U" AttributeType="Vector">{item("U", f"{len(X)} 3")}</Attribute></Grid>'
        for n in (0, 1)
    )
    grids = f'<Grid GridType="Collection" CollectionType="Temporal">{steps}</Grid>'
    return write(folder / "run.xmf", f'<Xdmf Version="2.0"><Domain>{grids}</Domain></Xdmf>')


def ensight(folder, geometry="run.geo"):
    def binary(name, *parts):
        packed = (
            part.encode().ljust(80, b"\0")
            if isinstance(part, str)
            else struct.pack("<i", part)
            if isinstance(part, int)
            else part.astype("<f4" if part.dtype.kind == "f" else "<i4").tobytes()
            for part in parts
        )
        (folder / name).write_bytes(b"".join(packed))

    header = "C Binary", "", "", "node id off", "element id off", "part", 1, "fluid"
    binary("run.geo", *header, "coordinates", len(X), POINTS.T, "quad4", len(QUADS), QUADS + 1)
    for name, values in {"T.01": 0 * T, "T.02": T, "U.vec": U.T}.items():
        binary(name, name, "part", 1, "coordinates", values)
    return write(
        folder / "run.case",
        f"FORMAT\ntype: ensight gold\nGEOMETRY\nmodel: {geometry}\nVARIABLE\n"
        "scalar per node: 1 T T.**\nvector per node: U U.vec\nTIME\ntime set: 1\n"
        "number of steps: 2\nfilename start number: 1\nfilename increment: 1\ntime values: 1 2\n",
    )


def cgns(folder):
    def node(parent, name, label, kind="MT", data=None):
        group = parent.create_group(name, track_order=True)
        for key, text, size in (("name", name, 33), ("label", label, 33), ("type", kind, 3)):
            group.attrs.create(key, text.encode(), dtype=f"S{size}")
        group.attrs["flags"] = np.array([1], "i4")
        if data is not None:
            dtype = {"I4": "i4", "R4": "f4", "R8": "f8", "C1": "i1"}[kind]
            group[" data"] = np.array([*data.encode()] if kind == "C1" else data, dtype)
        return group

    with h5py.File(folder / "run.cgns", "w", track_order=True) as file:
        root = {"name": "HDF5 MotherNode", "label": "Root Node of HDF5 File", "type": "MT"}
        for key, text in root.items():
            file.attrs.create(key, text.encode(), dtype="S3" if key == "type" else "S33")
        file[" format"] = np.array([*b"IEEE_LITTLE_32\0"], "i1")
        file[" hdf5version"] = np.array([*b"HDF5 Version 1.10.0".ljust(33, b"\0")], "i1")
        node(file, "CGNSLibraryVersion", "CGNSLibraryVersion_t", "R4", [3.3])
        base = node(file, "Base", "CGNSBase_t", "I4", [2, 2])
        zone = node(base, "Zone", "Zone_t", "I4", [[NX, NY], [NX - 1, NY - 1], [0, 0]])
        node(zone, "ZoneType", "ZoneType_t", "C1", "Structured")
        for parent, arrays in (
            (
                node(zone, "GridCoordinates", "GridCoordinates_t"),
                {"CoordinateX": X, "CoordinateY": Y},
            ),
            (
                node(zone, "FlowSolution", "FlowSolution_t"),
                {"Temperature": T, "VelocityX": U[:, 0], "VelocityY": U[:, 1]},
            ),
        ):
            for name, values in arrays.items():
                node(parent, name, "DataArray_t", "R8", values.reshape(NY, NX))
    return folder / "run.cgns"


def avbp(folder, nodes=None):
    with h5py.File(folder / "run.mesh.h5", "w") as file:
        file.update({"Coordinates/x": X, "Coordinates/y": Y})
        file["Connectivity/qua->node"] = QUADS.ravel() + 1
    rho = 2 + X
    stored = {"GaseousPhase/rho": rho, "GaseousPhase/rhou": rho * U[:, 0]}
    stored |= {"GaseousPhase/rhov": rho * U[:, 1], "RhoSpecies/O2": rho * X / 4}
    with h5py.File(folder / "run_0042.h5", "w") as file:
        file.update({n: v[:nodes] for n, v in (stored | {"Additionals/temperature": T}).items()})
    return folder / "run_0042.h5"


def fluent(folder):
    """Two cell zones, whose values are stored in sections, and three species in one array."""
    edges = {}
    for cell, quad in enumerate(QUADS + 1, 1):
        for a, b in zip(quad, np.roll(quad, -1), strict=True):
            edges[b, a].append(cell) if (b, a) in edges else edges.setdefault((a, b), [cell])
    zones = {2: (1, 8), 3: (9, len(QUADS))}

    def sections(group, parts):
        group.attrs["nSections"] = len(parts)
        for number, (first, values) in enumerate(parts, 1):
            group[str(number)] = values
            group[str(number)].attrs.update({"minId": first, "maxId": first + len(values) - 1})

    def topology(group, spans, **more):
        found = group.create_group("zoneTopology")
        found.attrs["nZones"] = len(spans)
        first, last = zip(*spans.values(), strict=True)
        found.update({"id": [*spans], "minId": first, "maxId": last})
        found.update(
            {name: [value] * len(spans) for name, value in (more | {"dimension": 2}).items()}
        )
        found["name"] = np.bytes_([";".join(f"zone-{zone}" for zone in spans)])

    with h5py.File(folder / "run.cas.h5", "w") as file:
        file.create_group("settings")
        mesh = file.create_group("meshes/1")
        mesh.attrs["dimension"] = 2
        for kind, count in {"node": len(X), "cell": len(QUADS), "face": len(edges)}.items():
            mesh.attrs.update({f"{kind}Offset": 0, f"{kind}Count": count})
        topology(mesh.create_group("nodes"), {1: (1, len(X))})
        sections(mesh.create_group("nodes/coords"), [(1, POINTS[:, :2])])
        topology(mesh.create_group("cells"), zones, cellType=3, childZoneId=0)
        kinds = {"zoneType": 2, "faceType": 2, "childZoneId": 0, "shadowZoneId": 0, "flags": 0}
        topology(mesh.create_group("faces"), {4: (1, len(edges))}, **kinds)
        nodes = mesh.create_group("faces/nodes/1")
        nodes.parent.attrs["nSections"] = 1
        nodes.attrs.update({"minId": 1, "maxId": len(edges)})
        nodes.update({"nnodes": [2] * len(edges), "nodes": np.ravel([*edges])})
        for side in (0, 1):
            cells = [[*pair, 0][side] for pair in edges.values()]
            sections(mesh.create_group(f"faces/c{side}"), [(1, cells)])
    with h5py.File(folder / "run.dat.h5", "w") as file:
        u, v, _ = velocity(CENTRES).T
        stored = {
            "SV_T": temperature(CENTRES),
            "SV_U": u,
            "SV_V": v,
            "SV_Y": np.c_[u, v, 1 + v] / 9,
        }
        cells = file.create_group("results/1/phase-1/cells")
        cells["fields"] = np.bytes_(["".join(f"{name};" for name in stored) + "\0"])
        for name, values in stored.items():
            sections(cells.create_group(name), [(a, values[a - 1 : b]) for a, b in zones.values()])
    return folder / "run.cas.h5"


def openfoam(folder, cells=range(12), times=(1, 20, 100)):
    """One cell thick. Only the latest time, 100, holds the right temperature."""
    used, quads = np.unique(QUADS[[*cells]], return_inverse=True)
    count, sides = len(used), {}
    for cell, quad in enumerate(quads.reshape(-1, 4).tolist()):
        faces = [
            (a, b, b + count, a + count) for a, b in zip(quad, quad[1:] + quad[:1], strict=True)
        ]
        for face in (*faces, quad[::-1], [n + count for n in quad]):
            sides.setdefault(frozenset(face), [face]).append(cell)
    faces = sorted(sides.values(), key=lambda side: (len(side) == 2, side[1:]))
    inner = sum(len(side) == 3 for side in faces)

    def listing(items, size=""):
        text = (
            f"{size}({' '.join(map(str, item))})" if np.ndim(item) else str(item) for item in items
        )
        return f"{len(items)}\n(\n" + "\n".join(text) + "\n)\n"

    def file(name, kind, body):
        header = f"version 2.0; format ascii; class {kind}; object {name.rpartition('/')[2]};"
        write(folder / name, f"FoamFile {{ {header} }}\n{body}")

    points = np.vstack([POINTS[used], POINTS[used] + [0, 0, 0.1]])
    file("constant/polyMesh/points", "vectorField", listing(points))
    file("constant/polyMesh/faces", "faceList", listing([side[0] for side in faces], "4"))
    file("constant/polyMesh/owner", "labelList", listing([side[1] for side in faces]))
    file("constant/polyMesh/neighbour", "labelList", listing([side[2] for side in faces[:inner]]))
    walls = f"1 ( walls {{ type patch; nFaces {len(faces) - inner}; startFace {inner}; }} )"
    file("constant/polyMesh/boundary", "polyBoundaryMesh", walls)
    centres = CENTRES[[*cells]]
    for time in times:
        fields = {
            "T": ("Scalar", temperature(centres) * time / 100),
            "U": ("Vector", velocity(centres)),
        }
        for name, (kind, values) in fields.items():
            body = f"dimensions [0 0 0 0 0 0 0];\ninternalField nonuniform List<{kind.lower()}> "
            body += listing(values) + ";\nboundaryField { walls { type zeroGradient; } }\n"
            file(f"{time}/{name}", f"vol{kind}Field", body)
    return folder


def decomposed(folder):
    """Only its first time has been reconstructed."""
    openfoam(folder, times=[1])
    openfoam(folder / "processor0", range(8))
    openfoam(folder / "processor1", range(8, len(QUADS)))
    return write(folder / "run.foam", "")


def raw(folder):
    write(folder / "T_cut.raw", f"# T  POINT_DATA {len(X)}\n# x y z  T\n" + rows(POINTS, T))
    write(
        folder / "U_cut.raw", f"# U  POINT_DATA {len(X)}\n# x y z  U_x U_y U_z\n" + rows(POINTS, U)
    )
    return folder


def npz(folder, **arrays):
    np.savez(folder / "run.npz", **arrays)
    return folder / "run.npz"


def text(header, *columns, separator=",", footer=""):
    return lambda folder: write(
        folder / "run.txt", f"{header}\n{rows(*columns, separator=separator)}{footer}"
    )


_NUMBER, _VARIABLES = np.arange(len(X)) + 1, 'TITLE = "t"\nVARIABLES = "X" "Y" "T" "U" "V"\n'
_ALL = X, Y, T, U[:, :2]
ON_NODES = {
    "vtu": lambda folder: saved(grid(), folder / "run.vtu"),
    "vtp": lambda folder: saved(grid().extract_surface(algorithm=None), folder / "run.vtp"),
    "legacy binary": lambda folder: saved(grid(), folder / "run.vtk"),
    "legacy text": lambda folder: saved(grid(), folder / "run.vtk", binary=False),
    "vtm": multiblock,
    "pvd": series,
    "xdmf": xdmf,
    "ensight": ensight,
    "cgns": cgns,
    "avbp": avbp,
    "raw": raw,
    "npz mesh": lambda folder: npz(folder, points=POINTS[:, :2], cells=QUADS, T=T, U=U),
    "npz grid": lambda folder: npz(
        folder, x=X[:NX], y=Y[::NX], T=T.reshape(NY, NX), U=U.reshape(NY, NX, 3)
    ),
    "fluent text": text(
        "nodenumber  x-coordinate  y-coordinate  temperature x-velocity y-velocity x-coordinate ",
        _NUMBER, *_ALL, X, separator="  ",
    ),
    "cfx": text(
        "\n[Name]\nPlane 1\n\n[Spatial Fields]\nx,y\n\n[Data]\n"
        "X [ m ], Y [ m ], Temperature [ K ], Velocity u [ m s^-1 ], Velocity v [ m s^-1 ]",
        *_ALL, separator=", ", footer="\n[Faces]\n0, 1, 6, 5\n",
    ),
    "star-ccm+": text(
        '"Velocity[i] (m/s)","Velocity[j] (m/s)","Temperature (K)","X (m)","Y (m)","Z (m)"',
        U[:, :2], T, POINTS,
    ),
    "paraview": text(
        '"T","U:0","U:1","U:2","vtkValidPointMask","Points:0","Points:1","Points:2"',
        T, U, 1 + 0 * X, POINTS,
    ),
    "su2": text('"PointID","x","y","Temperature","Velocity_x","Velocity_y"', _NUMBER, *_ALL),
    "tecplot point": text(f"{_VARIABLES}ZONE I={NX}, J={NY}, F=POINT", *_ALL, separator=" "),
    "tecplot finite elements": text(
        f"{_VARIABLES}ZONE N={len(X)}, E={len(QUADS)}, F=FEBLOCK, ET=QUADRILATERAL",
        np.column_stack(_ALL).T, separator=" ", footer=rows(QUADS + 1),
    ),
}  # fmt: skip
ON_CELLS = {"openfoam": openfoam, "decomposed": decomposed, "fluent": fluent}


def cut_short(path, share=0.7):
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])


def zipped(folder):
    return type(folder)(shutil.make_archive(str(folder), "zip", folder))
