# The settings of protocol format 2, by the section that holds them. Never edit this list: the
# fingerprints of studies under way rest on it. See facts.py.
protocol: [version, name, seed, stimuli, blocks, answers, trial, rating, look, texts, pay, decoder,
  machines, learning, feedback, conditions, conditions_assigned, fusion, analysis, simulation]
blocks: [names, trials, repeats, order, practice_blocks, practice_trials, practice_as_published,
  practice_feedback, practice_pass_share, practice_further_tries, score_ms, break_every_blocks,
  shortest_break_ms, shortest_page_ms, end_ms]
trial: [steps, gap_ms, fixation_ms, scene_ms, too_slow_ms, scene_width_deg, scene_height_deg,
  target_deg, present_button, absent_button]
steps: [fixation, scene, blank, answer, rating, advice, feedback]
fixation: [ms]
blank: [ms]
scene: [image, ms, until]
answer: [only_if, by]
advice: [from, with, ms]
rating: [window_ms, step_percent, start_percent, width_deg, as_published, ms]
look: [background_percent, cross_percent, text_percent, cross_deg, text_deg, font]
texts: [as_published, buttons, instructions, practice_preview, further_practice, preview, response,
  second_response, joint_response, joint_waiting, you, teammate, machine, group, no_answer,
  legend_rating, legend_confidence, too_slow, rating, rating_low, rating_high, rating_hint,
  feedback_right, feedback_wrong, feedback_own, feedback_truth, feedback_group, feedback_machine,
  feedback_teammates, feedback_teammate, present, absent, undecided, score, rest, waiting, paused,
  back, end, unscored_end]
instructions: [text, image]
pay: [currency, base_amount, bonus_amount]
decoder: [engine, lock, highpass_hz, lowpass_hz, before_response_ms, after_response_ms,
  after_scene_ms, baseline_ms, epoch_rate_hz, inverse_penalty, fewest_trials, fewest_of_each,
  neutral_weight]
machines: [name, engine, votes, weights, first_threshold, criterion, fewest_of_each]
learning: [when, prior]
feedback: [show, duration_ms]
conditions: [name, steps, texts, announce, machines, score_ms, feedback, feedback_ms, fixation_ms,
  scene_ms, rating_ms, response_deadline_ms]
fusion: [rules, announce, target_share, miss_cost, response_deadline_ms, solo_response_deadline_ms,
  marker_deadline_ms, machine_deadline_ms, confidence_deadline_ms, rating_deadline_ms]
analysis: [primary, exclude]
primary: [outcome, of, contrast, against]
exclude: [fastest_ms, most_missing_share]
