# roadtest's settings, at their defaults. As they stand they run the demo.
# Your own file is laid over these, so it needs only what you change. docs/configuration.md has the details.
# Relative paths start at the working directory.

results: results

# --- Scenes. Set one of classes, behaviours_ini and classify. With none, the demo's scenes are used.

classes: null
# classes:
#   - name: lane_change
#     scenes: data/lane_change  # a folder of a data set, of JSON scenes or of .bin maps
behaviours_ini: null  # PufferDrive's driving_behaviours_eval.ini
classify: null  # one unsorted folder or TFRecord, which roadtest sorts into fifteen classes
classify_into: null  # with classify: the built-in classes to use; null: all
extra_classes: {}  # with classify: your own, as functions of a scene: {slow_start: "my.py:slow_start"}
class_rules: {}  # with classify: its thresholds (docs/classes.md)
class_overrides: null  # with classify: a CSV of scene and class, which beats the rules
max_scenes: null  # a stable subset of each class, for a quick trial
heading_unit: auto  # auto | radians | degrees
repair_logs: true  # under full: repair gaps, velocities and headings (docs/scenes.md); false takes logs as they are

# --- Policies

# Files, folders or patterns. null: experiments/*/model_*.pt, or with the demo's scenes the demo's checkpoints.
checkpoints: null
# checkpoints:
#   - experiments/*/model_*.pt
#   - {path: published/pufferdrive_weights.pt, name: published}
#   - {path: "runs/*/step_*.pt", loader: "my.py:load"}  # your own network
#   - {path: "fork/*/model_*.pt", simulator: {root: ~/PufferDrive, python: ~/venv/bin/python}}  # in your own PufferDrive
select:
  every: 1  # evaluate every Nth checkpoint of each run,
  last: null  # and of those only the last N
keep_history: false  # keep the rows of checkpoints that you have deleted
baselines: [log_replay, constant_velocity]  # also idm and careful
policies: []  # your own Python classes: {name: mine, class: "my_policy.py:MyPolicy", arguments: {}}
trajectories: []  # driven elsewhere: {name: planner, path: "planner/*.parquet"}
others: null  # cross-play: the checkpoint that drives the other cars
groups: {}  # seeds of one configuration: {large: ["large_seed*"]}

# --- The simulation

protocol: full  # full | pufferdrive | pufferdrive-release
traffic: replay  # replay | reactive
drive_ini: null  # take env from a training run's drive.ini
env: {}  # PufferDrive's [env] keys, by their own names. control_mode is control_sdc_only unless set.
rewards: {}  # drive-3.0's reward coefficients: {collision: -3.0}
reward_sets: {}  # several sets, side by side: {cautious: {collision: -3.0}, assertive: {collision: -0.1}}

# Evaluate again under a handicap (docs/conditions.md). null: none, but the demo has one.
conditions: null
# conditions:
#   late: {action_delay: 2}  # frames
#   blurred: {position_noise: 0.3, dropped_partners: 0.2}  # metres; a chance
#   astray: {start_offset: 0.5}  # metres sideways
#   braking: {lead_brakes: 4}  # m/s²
#   hasty: {pedestrian_early: 1.5}  # seconds
conditions_for: [latest]  # latest (of each run) | all | names or patterns of policies, baselines too

eval:
  actions: null  # greedy | sample; null: greedy under full, otherwise sample
  episodes: 1
  seed: 0
  backend: auto  # auto | numba | c
  shard_size: 2000  # scenes per job
  threads: 1  # per job
  device: cpu  # for torch, such as cuda
  transitions: false  # also store observations and actions

# --- Metrics and outputs

metrics: {}  # thresholds and gamma (docs/metrics.md); changing them only re-scores
extra_metrics: {}  # your own: {top_speed: {function: "my.py:top_speed", better: lower}}

stress:  # the search for the smallest change that breaks a policy
  policies: null  # searched in every evaluation, such as [latest]; or use `roadtest stress POLICY`
  budget: 100  # episodes for each scene
  max_scenes: null

compare:
  reference: null  # a policy that every checkpoint is also compared with
  metrics: null  # what the gate judges; null: driving_score (or pd_score) and success
  tolerance: 0.02  # a smaller change is neither better nor worse

render:
  maps: null  # scored maps per class, failures first; or all | failures | none. null: 20, but 8 in the demo
  checkpoints: latest  # latest (of each run) | all
  view: topdown  # topdown | follow | agent
  format: mp4  # mp4 | gif
  width: 1280
  height: 720

report:
  title: null
  replays: 200  # scenes with a replay, changed and failed ones first

track:
  wandb: false
  project: null  # null: WANDB_PROJECT, or else roadtest
  entity: null
  tensorboard: false
  videos: 4  # of each class, for each checkpoint
