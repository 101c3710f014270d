"""Steps a tree in MuJoCo, and prints the time and the bend as JSON. It runs in the peer's own Python.

MuJoCo has less to do than Bough: one joint a segment, a plain dashpot, and drag that is worked out once.
"""

import json
import sys
import time
from typing import Any

import mujoco
import numpy as np

TRIALS = 3
STEPS = 80
DAMPING_TIME = 0.1  # s, long enough for the tree to settle within the trials


def build(tree: Any, config: dict[str, Any]) -> Any:
    wood = config["tree"][0]
    span = tree["end"] - tree["start"]
    length = np.linalg.norm(span, axis=1)
    half_compliance = length / (2 * wood["youngs_modulus"] * np.pi / 4 * tree["radius"] ** 4)
    mass = (
        wood["density"] * np.pi * tree["radius"] ** 2 * length
        + wood["leaf_mass_per_area"] * tree["leaf_area"]
    )

    spec = mujoco.MjSpec()
    spec.option.timestep = config["run"]["dt"]
    spec.option.gravity = [0, 0, -config["run"]["gravity"]]
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_DISCRETE
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT | mujoco.mjtDisableBit.mjDSBL_AUTORESET
    bodies: list[Any] = []
    for n, parent in enumerate(tree["parent"]):
        offset = tree["start"][n] - (tree["start"][parent] if parent >= 0 else 0)
        body = (bodies[parent] if parent >= 0 else spec.worldbody).add_body(name=str(n), pos=offset)
        stiffness = 1 / (half_compliance[n] + (half_compliance[parent] if parent >= 0 else 0))
        body.add_joint(type=mujoco.mjtJoint.mjJNT_BALL, stiffness=stiffness, damping=DAMPING_TIME * stiffness)
        shape = {
            "type": mujoco.mjtGeom.mjGEOM_CYLINDER,
            "fromto": [0, 0, 0, *span[n]],
            "size": [tree["radius"][n], 0, 0],
        }
        body.add_geom(**shape, mass=mass[n], contype=0, conaffinity=0)
        bodies.append(body)
    # Geoms only give the bodies their inertia, and would cost time in every step.
    spec.compiler.discardvisual = True
    return spec.compile()


def drag_at_rest(tree: Any, config: dict[str, Any]) -> Any:
    wood, wind = config["tree"][0], np.array([config["wind"]["speed"], 0, 0])
    span = tree["end"] - tree["start"]
    length = np.linalg.norm(span, axis=1)
    across = wind - span * (span @ wind / length**2)[:, None]
    on_wood = wood["drag_coefficient"] * tree["radius"] * length * np.linalg.norm(across, axis=1)
    on_leaves = wood["leaf_drag_coefficient"] / 2 * tree["leaf_area"] * wind[0]
    return config["wind"]["air_density"] * (on_wood[:, None] * across + on_leaves[:, None] * wind)


def main() -> None:
    tree, config = dict(np.load(sys.argv[1])), json.loads(sys.argv[2])
    model = build(tree, config)
    data = mujoco.MjData(model)
    bodies = [model.body(str(n)).id for n in range(len(tree["parent"]))]
    data.xfrc_applied[bodies, :3] = drag_at_rest(tree, config)
    # As joint torques, since MuJoCo is slow to apply a force to each of many bodies in every step.
    mujoco.mj_forward(model, data)
    data.qfrc_applied[:] = data.qfrc_smooth + data.qfrc_bias - data.qfrc_passive
    data.xfrc_applied[:] = 0

    seconds = []
    for _ in range(TRIALS):
        start = time.perf_counter()
        mujoco.mj_step(model, data, STEPS)
        seconds.append((time.perf_counter() - start) / STEPS)
    mujoco.mj_kinematics(model, data)
    turned = np.einsum("nij,nj->ni", data.xmat[bodies].reshape(-1, 3, 3), tree["end"] - tree["start"])
    bend = data.xpos[bodies] + turned - tree["end"]
    print(
        json.dumps({"version": mujoco.__version__, "seconds_per_step": min(seconds), "bend": bend.tolist()})
    )


if __name__ == "__main__":
    main()
