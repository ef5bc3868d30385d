<?xml version="1.0" encoding="UTF-8"?>
<corpus lang="en">
<lexelt item="bank.n">
<instance id="bank.n.train0"><answer senseid="bank%1:14:00::"/><context>She paid the money into the <head>bank</head>.</context></instance>
<instance id="bank.n.train1"><answer senseid="bank%1:14:00::"/><context>The <head>bank</head> refused him a loan.</context></instance>
<instance id="bank.n.train2"><answer senseid="bank%1:14:00::"/><context>Our <head>bank</head> charges a fee on every account.</context></instance>
<instance id="bank.n.train3"><answer senseid="bank%1:14:00::"/><context>He cashed the cheque at the <head>bank</head>.</context></instance>
<instance id="bank.n.train4"><answer senseid="bank%1:14:00::"/><context>Two <head>banks</head> raised their interest rates.</context></instance>
<instance id="bank.n.train5"><answer senseid="bank%1:14:00::"/><context>The <head>bank</head> holds all her savings.</context></instance>
<instance id="bank.n.train6"><answer senseid="bank%1:17:01::"/><context>We fished from the river <head>bank</head>.</context></instance>
<instance id="bank.n.train7"><answer senseid="bank%1:17:01::"/><context>Reeds cover the <head>banks</head> of the stream.</context></instance>
<instance id="bank.n.train8"><answer senseid="bank%1:17:01::"/><context>The boat drifted to the muddy <head>bank</head>.</context></instance>
<instance id="bank.n.train9"><answer senseid="bank%1:17:01::"/><context>Ducks slept on the <head>bank</head> of the lake.</context></instance>
</lexelt>
<lexelt item="bass.n">
<instance id="bass.n.train0"><answer senseid="bass%1:13:02::"/><context>He caught a <head>bass</head> in the lake.</context></instance>
<instance id="bass.n.train1"><answer senseid="bass%1:13:02::"/><context>We grilled the <head>bass</head> with lemon.</context></instance>
<instance id="bass.n.train2"><answer senseid="bass%1:13:02::"/><context>A <head>bass</head> swam under the boat.</context></instance>
<instance id="bass.n.train3"><answer senseid="bass%1:13:02::"/><context>The <head>bass</head> took the bait near the reeds.</context></instance>
<instance id="bass.n.train4"><answer senseid="bass%1:07:01::"/><context>The <head>bass</head> drowned the melody of the song.</context></instance>
<instance id="bass.n.train5"><answer senseid="bass%1:07:01::"/><context>He sings <head>bass</head> in the choir.</context></instance>
<instance id="bass.n.train6"><answer senseid="bass%1:07:01::"/><context>The band needs more <head>bass</head> and less drum.</context></instance>
<instance id="bass.n.train7"><answer senseid="bass%1:07:01::"/><context>Her piano has a rich <head>bass</head>.</context></instance>
</lexelt>
<lexelt item="play.v">
<instance id="play.v.train0"><answer senseid="play%2:33:00::"/><context>The children <head>play</head> football after school.</context></instance>
<instance id="play.v.train1"><answer senseid="play%2:33:00::"/><context>Our team <head>played</head> a hard match.</context></instance>
<instance id="play.v.train2"><answer senseid="play%2:33:00::"/><context>They <head>play</head> tennis on the new court.</context></instance>
<instance id="play.v.train3"><answer senseid="play%2:33:00::"/><context>She <head>plays</head> chess and wins every game.</context></instance>
<instance id="play.v.train4"><answer senseid="play%2:36:00::"/><context>She <head>plays</head> the piano at every concert.</context></instance>
<instance id="play.v.train5"><answer senseid="play%2:36:00::"/><context>The band <head>played</head> an old song.</context></instance>
<instance id="play.v.train6"><answer senseid="play%2:36:00::"/><context>He <head>played</head> a slow tune on the violin.</context></instance>
<instance id="play.v.train7"><answer senseid="play%2:36:00::"/><context>Can you <head>play</head> the guitar?</context></instance>
<instance id="play.v.train8"><answer senseid="play%2:36:02::"/><context>The actor <head>played</head> the king on stage.</context></instance>
<instance id="play.v.train9"><answer senseid="play%2:36:02::"/><context>She <head>plays</head> a spy in the film.</context></instance>
<instance id="play.v.train10"><answer senseid="play%2:36:02::"/><context>Who will <head>play</head> the hero at the theatre?</context></instance>
</lexelt>
<lexelt item="light.a">
<instance id="light.a.train0"><answer senseid="light%3:00:01::"/><context>The bag was <head>light</head> enough to carry.</context></instance>
<instance id="light.a.train1"><answer senseid="light%3:00:01::"/><context>Pack a <head>light</head> load for the climb.</context></instance>
<instance id="light.a.train2"><answer senseid="light%3:00:01::"/><context>This <head>light</head> box weighs one pound.</context></instance>
<instance id="light.a.train3"><answer senseid="light%3:00:05::"/><context>She wore a <head>light</head> blue dress.</context></instance>
<instance id="light.a.train4"><answer senseid="light%3:00:05::"/><context>Paint the wall a <head>light</head> green.</context></instance>
<instance id="light.a.train5"><answer senseid="light%3:00:05::"/><context>His hair is a <head>light</head> brown colour.</context></instance>
</lexelt>
<lexelt item="take_place.v">
<instance id="take_place.v.train0"><answer senseid="take_place%2:30:00::"/><context>The concert <head>took place</head> at noon.</context></instance>
</lexelt>
<lexelt item="quickly.r">
<instance id="quickly.r.train0"><answer senseid="quickly%4:02:00::"/><context>The fish swam <head>quickly</head> down the stream.</context></instance>
</lexelt>
</corpus>
