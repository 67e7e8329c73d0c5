"""Heats the helix in helix.pdb with OpenMM, and writes how it moves to trajectory.pdb.

This is real molecular dynamics, but far too crude to choose a peptide by. The water is a continuum. A helix
that would take many nanoseconds to unfold at room temperature gets 3 picoseconds, at a heat for which the
force field was never fitted. Much of one run's outcome is chance: several runs tell glycine and proline from
alanine, and little that is finer. A serious study needs 300 K, explicit water and runs of microseconds."""
import os
import random

import openmm
from openmm import app, unit

KELVIN = 700
FRICTION_PER_PS = 2
STEP_PS = 0.004  # hydrogens are made heavier and their bonds rigid, which allows so long a step
FRAMES, STEPS_PER_FRAME = 16, 50

seed = int(os.environ["QL_SEED"]) or 1  # OpenMM takes 0 to mean a different seed each time
random.seed(seed)  # addHydrogens draws from this generator

helix = app.PDBFile("helix.pdb")
model = app.Modeller(helix.topology, helix.positions)
model.addHydrogens(platform=openmm.Platform.getPlatformByName("Reference"))
system = app.ForceField("amber03.xml", "amber03_obc.xml").createSystem(
    model.topology, constraints=app.HBonds, hydrogenMass=4 * unit.amu)

integrator = openmm.LangevinMiddleIntegrator(KELVIN, FRICTION_PER_PS, STEP_PS)
integrator.setRandomNumberSeed(seed)
# A seed repeats a run exactly only on one core and one kind of processor. With several threads, OpenMM adds
# up the forces in no fixed order.
simulation = app.Simulation(model.topology, system, integrator, openmm.Platform.getPlatformByName("CPU"),
                            {"Threads": os.environ["QL_CORES"]})
simulation.context.setPositions(model.positions)
simulation.minimizeEnergy(maxIterations=30)
simulation.context.setVelocitiesToTemperature(KELVIN, seed)
simulation.reporters.append(app.PDBReporter("trajectory.pdb", STEPS_PER_FRAME))
simulation.step(FRAMES * STEPS_PER_FRAME)
