# A steel bracket, 200 mm long, that should be both light and stiff. CalculiX meshes and solves it. The two aims
# conflict, so the answer is a Pareto front, in the run folder's front.csv.
#
#   apt install calculix-cgx calculix-ccx
#   quadlink run job.yaml
parameters:   # in mm: the depth at three places, and the plate's thickness
  root: {real: [25, 70], step: 0.5}
  middle: {real: [15, 60], step: 0.5}
  tip: {real: [10, 40], step: 0.5}
  thickness: {values: [5, 6, 8, 10, 12]}
fitness:
  templates: {mesh.fbd: mesh.fbd.in}
  steps:
    - {name: mesh, command: cgx -bg mesh.fbd}
    - {name: solve, command: ccx bracket, cores: 1}   # a finer mesh gains from more
    - {name: extract, command: awk -f stress.awk bracket.frd}
  read:
    mass: {file: bracket.dat, pattern: 'total mass for set.*\s+(\S+)'}   # kg
    deflection: {file: bracket.dat, pattern: '9001 +\S+ +-(\S+)'}        # mm, downwards
  objectives: {mass: minimize, deflection: minimize}
  constraints: [stress <= 160]   # MPa
  keep: [bracket.frd]            # to look at with `cgx bracket.frd`
  keep_best: 5                   # with several objectives, the whole front keeps its files
search:
  seed: 1
stop:
  evaluations: 100
