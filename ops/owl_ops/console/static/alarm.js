"use strict";

// Sounds and flashes the title for a case that cannot wait, and for a student who waits for this teacher.
const watch = (() => {
  const SILENCED = "owl-silenced";
  // Each tune is [pitch in Hz, start in seconds] pairs, with how long it rests before it plays again.
  const TUNES = {
    now: { notes: [[988, 0], [740, 0.3], [988, 0.6], [740, 0.9], [988, 1.2], [740, 1.5]], volume: 0.6, restMs: 2500 },
    waiting: { notes: [[660, 0], [880, 0.3]], volume: 0.3, restMs: 30000 },
    blind: { notes: [[440, 0], [330, 0.3]], volume: 0.3, restMs: 600000 },
  };
  const WORDS = { now: "学生有危险，请立即处理", waiting: "学生在等你", blind: "页面已经不再更新" };
  const bar = document.getElementById("alarm");
  if (!bar) return null;
  const [link, silenceButton, soundOff] = [bar.querySelector("a"), bar.querySelector("button"), document.getElementById("sound-off")];
  const title = document.title;
  const audio = new AudioContext();
  const loaded = Date.now();
  let [alarms, waiting, flashed, played] = [[], 0, false, { key: "", at: 0 }];

  // Shared by this browser's tabs. A key changes whenever there is something new, which then sounds again.
  const silenced = () => JSON.parse(localStorage.getItem(SILENCED) ?? "[]");
  const pending = () => alarms.filter((alarm) => !silenced().includes(alarm.key));
  const isThisPage = (alarm) => alarm.number && location.pathname.split("/").includes(alarm.number);

  function silence(some) {
    if (!some.length) return;
    localStorage.setItem(SILENCED, JSON.stringify([...silenced(), ...some.map((alarm) => alarm.key)].slice(-200)));
    draw();
  }

  function play({ notes, volume }) {
    for (const [pitch, start] of notes) {
      const at = audio.currentTime + start;
      const tone = new OscillatorNode(audio, { type: "triangle", frequency: pitch });
      const level = new GainNode(audio, { gain: volume });
      level.gain.setTargetAtTime(0, at + 0.2, 0.03);
      tone.connect(level).connect(audio.destination);
      tone.start(at);
      tone.stop(at + 0.3);
    }
  }

  function draw() {
    const [alarm] = pending();
    const audible = audio.state === "running";
    soundOff.hidden = audible || Date.now() - loaded < 800; // Sound that is allowed takes a moment to start.
    bar.hidden = !alarm;
    document.title = alarm && flashed ? `【${WORDS[alarm.kind]}】` : waiting ? `(${waiting}) ${title}` : title;
    if (!alarm) return;
    const words = alarm.number ? `个案 ${alarm.number}：${WORDS[alarm.kind]}` : WORDS[alarm.kind];
    if (link.textContent !== words) link.textContent = words;
    link.href = alarm.number ? `/console/cases/${alarm.number}` : location.pathname;
    if (audible && (alarm.key !== played.key || Date.now() - played.at >= TUNES[alarm.kind].restMs)) {
      played = { key: alarm.key, at: Date.now() };
      play(TUNES[alarm.kind]);
    }
  }

  // A browser keeps a page silent until it has been touched. Touching a case's page also shows that it was seen.
  for (const name of ["click", "keydown"]) {
    addEventListener(name, () => {
      audio.resume();
      silence(pending().filter(isThisPage));
    });
  }
  silenceButton.addEventListener("click", () => silence(pending()));
  audio.addEventListener("statechange", draw);
  if (navigator.audioSession) navigator.audioSession.type = "playback"; // Past an iPhone's silent switch.
  navigator.locks?.request("owl-watch", { mode: "shared" }, () => new Promise(() => {})); // So the tab is not frozen.

  let answered = loaded;
  return {
    hear(state) {
      ({ alarms, waiting } = state);
      answered = Date.now();
      draw();
    },
    // A page that has lost its server, or its login, must not pass for a quiet night.
    miss() {
      if (Date.now() - answered < 60000 || alarms.some((alarm) => alarm.kind === "blind")) return;
      alarms = [...alarms, { kind: "blind", key: `blind-${answered}` }];
    },
    tick() {
      flashed = !flashed;
      draw();
    },
  };
})();
