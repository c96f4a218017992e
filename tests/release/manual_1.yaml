# The settings that the first release's manual shows and config_1.yaml leaves empty. It is laid over that file.
classify: data/following
class_overrides: overrides.csv
max_scenes: 10
checkpoints:
  - experiments/*/model_*.pt
  - path: experiments/run/model_000003.pt
    name: published
    env: {goal_radius: 4}
    steps_per_epoch: 524288
    normalization: statistics.npz
    dialect: drive-2.0
select: {every: 1, last: 20}
baselines: [log_replay, constant_velocity, idm]
policies:
  - name: mine
    class: my_policy.py:MyPolicy
    arguments: {cruise_speed: 12}
    env: {goal_radius: 4}
    normalization: statistics.npz
    dialect: drive-2.0
groups: {large: ["run*"]}
protocol: pufferdrive
drive_ini: drive.ini
reward_sets: {cautious: {collision: -3.0, comfort: -0.1}, assertive: {collision: -0.1, comfort: 0.0}}
eval: {actions: sample, backend: c}
compare: {reference: published, metrics: [pd_score, success]}
render: {maps: failures, checkpoints: all, view: follow, format: gif}
report: {title: "Large network, lower entropy"}
class_rules:
  min_travel: 2.0
  parked_speed: 0.5
  parked_travel: 1.0
  lead_gap: 10
  lead_headway: 3.0
  lead_seconds: 2.0
  lane_change_min_spacing: 2.5
  lane_change_max_spacing: 4.5
  lane_change_degrees: 10
  lane_change_speed: 2.0
  lane_change_settled: 0.9
  dense_vehicles: 7
  dense_radius: 20
  dense_seconds: 2.0
  obstacle_clearance: 1.2
  obstacle_speed: 1.0
  vru_clearance: 3.0
  vru_speed: 1.0
  vru_gap: 8.0
  vru_headway: 2.0
  vru_margin: 1.0
  vru_seconds: 0.3
metrics:
  gamma: 0.98
  stopped_speed: 0.05
  ahead_degrees: 30
  behind_degrees: 150
  lane_half_width: 2.05
  offroad_tolerance: 0.3
  ttc_bound: 0.95
  ttc_horizon: 3.0
  max_acceleration: 2.4
  max_braking: 4.05
  max_lateral_acceleration: 4.89
  max_longitudinal_jerk: 4.13
  max_jerk: 8.37
  max_yaw_rate: 0.95
  max_yaw_acceleration: 1.93
  progress_floor: 2.0
  min_progress: 0.2
  wrong_way_minor: 2.0
  wrong_way_major: 6.0
  leader_range: 100
  lane_change_tolerance: 0.9
  standing_speed: 0.3
  flowing_speed: 2.0
  clearance_range: 10
  obstacle_clearance: 1.2
  vru_near: 3.0
rewards:
  goal_radius: 8.0
  collision: -3.0
  offroad: -3.0
  comfort: -0.1
  lane_align: 0.0025
  lane_center: -0.00075
  velocity: 0.005
  traffic_light: -1.0
  center_bias: 0.0
  vel_align: 1.0
  overspeed: -1.0
  timestep: -5.0e-05
  reverse: -0.0075
  throttle: 1.0
  steer: 1.0
  acc: 1.0
env:
  control_mode: control_sdc_only
  init_mode: create_all_valid
  init_steps: 0
  episode_length: 91
  dt: 0.1
  dynamics_model: classic
  action_type: discrete
  termination_mode: 1
  reward_goal: 1.0
  reward_goal_post_respawn: 0.25
  reward_vehicle_collision: -0.5
  reward_offroad_collision: -0.5
  observed_partners: 31
  observed_road_segments: 128
  goal_behavior: 0
  collision_behavior: 0
  offroad_behavior: 0
  stopped_reset_threshold: 0.5
  min_goal_speed: -0.01
  max_goal_speed: 10.0
  min_goal_distance: 0.5
  max_goal_distance: 60.0
  min_avg_speed_to_consider_goal_attempt: 2.0
  observation_window_size: 100.0
  polyline_reduction_threshold: 1.0
  polyline_max_segment_length: 10.0
  partner_obs_radius: 100.0
  partner_obs_norm: 0.02
  road_obs_norm: 0.02
  reward_conditioning: 0
  turn_off_normalization: 1
  reward_bound_goal_radius_min: 2.0
  reward_bound_collision_min: -3.0
  reward_bound_offroad_min: -3.0
  reward_bound_comfort_min: -0.1
  reward_bound_lane_align_min: 0.00025
  reward_bound_lane_center_min: -0.0075
  reward_bound_velocity_min: 0.0
  reward_bound_traffic_light_min: -1.0
  reward_bound_center_bias_min: -0.5
  reward_bound_vel_align_min: 0.0
  reward_bound_overspeed_min: -1.0
  reward_bound_timestep_min: -5.0e-05
  reward_bound_reverse_min: -0.0075
  reward_bound_throttle_min: 0.8
  reward_bound_steer_min: 0.8
  reward_bound_acc_min: 0.666
  reward_bound_goal_radius_max: 12.0
  reward_bound_collision_max: -0.1
  reward_bound_offroad_max: -0.1
  reward_bound_comfort_max: 0.0
  reward_bound_lane_align_max: 0.025
  reward_bound_lane_center_max: -0.00025
  reward_bound_velocity_max: 0.005
  reward_bound_traffic_light_max: 0.0
  reward_bound_center_bias_max: 0.5
  reward_bound_vel_align_max: 1.0
  reward_bound_overspeed_max: -0.9
  reward_bound_timestep_max: 0.0
  reward_bound_reverse_max: -0.00025
  reward_bound_throttle_max: 1.25
  reward_bound_steer_max: 1.25
  reward_bound_acc_max: 1.5
  goal_radius: 2.0
  goal_speed: 100.0
  goal_target_distance: 30.0
