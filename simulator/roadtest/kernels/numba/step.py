"""An episode: its reset, and the phases of a step."""

import numpy as np

from roadtest.kernels.maps import FAR
from roadtest.kernels.numba.careful import drive_carefully, plan_carefully
from roadtest.kernels.numba.contact import find_contact, suffer_contact
from roadtest.kernels.numba.dynamics import follow_height, logged, move_classic, move_jerk, place, replay
from roadtest.kernels.numba.geometry import norm, set_velocity
from roadtest.kernels.numba.jit import Record, f32, inline, jit
from roadtest.kernels.numba.outcome import charge_contact, check_goal, earn, shape_rewards, start_leg
from roadtest.kernels.numba.traffic import follow_path, plan_speeds
from roadtest.kernels.tracks import NO_CONTACT
from roadtest.kernels.world import BY_ACTIONS, BY_IDM, BY_LOG, CAREFULLY, FROZEN, LEAVE, RESPAWN, World

SMOOTHNESS = np.float32(-0.0002)


@inline
def _note_pose(moment: Record, scene: Record, actor: Record, agent: Record) -> None:
    moment.step = -1 if actor.x == FAR else scene.clock
    moment.x, moment.y = np.float64(actor.x) + scene.centre[0], np.float64(actor.y) + scene.centre[1]
    moment.z, moment.heading = actor.z + scene.centre[2], actor.heading
    moment.vx, moment.vy, moment.speed = actor.vx, actor.vy, actor.speed
    moment.contact, moment.ghost = agent.contact, agent.respawns > 0


@jit
def reset(world: World, scenes: np.ndarray) -> None:
    rules = world.rules[0]
    for s in scenes:
        scene = world.scenes[s]
        scene.clock, scene.done = rules.init_steps, False
        for index in range(scene.actors):
            actor, frame = world.actors[scene.first_actor + index], logged(world, scene, index, scene.clock)
            place(actor, frame, True)
            if index >= scene.agents and not rules.as_recorded:
                set_velocity(actor, f32(0), f32(0))
            if rules.as_recorded and frame.valid == 0:
                actor.x, actor.y = FAR, FAR
            actor.unseen, actor.untouchable, actor.motion = False, False, actor.start_motion
            actor.cursor, actor.arc = scene.clock, frame.arc
            actor.left_log = scene.clock if actor.motion == FROZEN else -1
        for index in range(scene.agents):
            agent = world.agents[scene.first_agent + index]
            actor, moment = world.actors[agent.actor], world.moments[scene.first_agent + index]
            agent.lane = scene.start_lane
            for axis in range(3):
                agent.goal[axis] = agent.first_goal[axis]
            start_leg(actor, agent, 0)
            _note_pose(moment, scene, actor, agent)
        for index in range(scene.agents):
            suffer_contact(world, scene, index, find_contact(world, scene, index))
            moment = world.moments[scene.first_agent + index]
            moment.contact = world.agents[scene.first_agent + index].contact
            moment.reward, moment.at_goal = 0, False


@inline
def _move_agent(world: World, scene: Record, index: int, controls: np.ndarray) -> None:
    rules, row = world.rules[0], scene.first_agent + index
    agent = world.agents[row]
    actor = world.actors[agent.actor]
    agent.reward, agent.arrived = 0, False
    if agent.finished:
        return
    agent.steps += 1
    if agent.stopped or agent.removed:
        return
    vx, vy = actor.vx, actor.vy
    if actor.motion == BY_LOG:
        replay(world, scene, index, True)
    elif actor.motion == BY_IDM:
        follow_path(world, scene, index)
    elif actor.motion == CAREFULLY:
        drive_carefully(world, scene, index)
    elif rules.jerk:
        move_jerk(actor, agent, rules, controls[row, 0], controls[row, 1])
    else:
        move_classic(actor, controls[row, 0], controls[row, 1], rules.dt)
    if not rules.jerk:
        earn(agent, SMOOTHNESS * (norm(actor.vx - vx, actor.vy - vy) / rules.dt))
    if rules.version == 3 and actor.motion == BY_ACTIONS:
        follow_height(world.cells, world.segments, scene, actor)


@inline
def _judge(world: World, scene: Record, index: int) -> None:
    rules, agent = world.rules[0], world.agents[scene.first_agent + index]
    actor, moment = world.actors[agent.actor], world.moments[scene.first_agent + index]
    if agent.finished or (rules.version == 3 and agent.stopped):
        agent.contact = NO_CONTACT
        _note_pose(moment, scene, actor, agent)
    else:
        other = find_contact(world, scene, index)
        _note_pose(moment, scene, actor, agent)
        suffer_contact(world, scene, index, other)
        if other >= 0 and agent.collisions == 0:
            agent.first_hit = world.actors[scene.first_actor + other].object
        speed = actor.speed
        charge_contact(rules, actor, agent)
        check_goal(world, scene, actor, agent)
        if rules.version == 3:
            shape_rewards(rules, agent, abs(moment.speed), speed)
    moment.reward, moment.at_goal = agent.reward, agent.arrived


@inline
def _after_arrival(world: World, scene: Record, index: int) -> None:
    rules, agent = world.rules[0], world.agents[scene.first_agent + index]
    actor = world.actors[agent.actor]
    if rules.goal_behavior == LEAVE:
        agent.finished, actor.unseen, actor.untouchable = True, True, True
    elif rules.goal_behavior == RESPAWN:
        place(actor, logged(world, scene, index, 0), True)
        agent.a_long, agent.a_lat, agent.steering, agent.jolted = 0, 0, 0, False
        agent.stopped, agent.removed, agent.tainted = False, False, False
        agent.respawns += 1
        actor.unseen, actor.untouchable = rules.version == 2, True
        actor.cursor, actor.arc = 0, 0


@inline
def _is_over(world: World, scene: Record) -> bool:
    rules = world.rules[0]
    finished = respawned = stopped = 0
    for agent in world.agents[scene.first_agent : scene.first_agent + scene.agents]:
        finished += agent.finished
        respawned += agent.respawns > 0
        stopped += agent.stopped
    return (
        scene.clock >= scene.last_step
        or finished == scene.agents
        or (rules.termination_mode == 1 and respawned == scene.agents)
        or 0 < rules.stopped_reset_threshold <= f32(stopped) / f32(scene.agents)
    )


@jit
def step(world: World, scenes: np.ndarray, controls: np.ndarray) -> None:
    rules = world.rules[0]
    for s in scenes:
        scene = world.scenes[s]
        if rules.uses_idm:
            plan_speeds(world, scene)
        for index in range(scene.agents):
            if world.actors[scene.first_actor + index].motion == CAREFULLY:
                plan_carefully(world, scene, index)
        scene.clock += 1
        for index in range(scene.agents, scene.actors):
            motion = world.actors[scene.first_actor + index].motion
            if motion == BY_LOG:
                replay(world, scene, index, rules.replay_velocity != 0)
            elif motion == BY_IDM:
                follow_path(world, scene, index)
        for index in range(scene.agents):
            _move_agent(world, scene, index, controls)
        for index in range(scene.agents):
            _judge(world, scene, index)
        for index in range(scene.agents):
            if world.agents[scene.first_agent + index].arrived:
                _after_arrival(world, scene, index)
        scene.done = _is_over(world, scene)
