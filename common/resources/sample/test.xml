<?xml version="1.0" encoding="UTF-8"?>
<corpus lang="en">
<lexelt item="bank.n">
<instance id="bank.n.test0"><answer senseid="bank%1:14:00::"/><context>They owe the <head>bank</head> a lot of money.</context></instance>
<instance id="bank.n.test1"><answer senseid="bank%1:17:01::"/><context>A willow leans from the <head>bank</head> over the water.</context></instance>
</lexelt>
<lexelt item="bass.n">
<instance id="bass.n.test0"><answer senseid="bass%1:13:02::"/><context>She ate sea <head>bass</head> for dinner.</context></instance>
<instance id="bass.n.test1"><answer senseid="bass%1:07:01::"/><context>Violins answer the <head>bass</head> in the concert.</context></instance>
</lexelt>
<lexelt item="play.v">
<instance id="play.v.test0"><answer senseid="play%2:33:00::"/><context>We <head>played</head> cards until one of us won.</context></instance>
<instance id="play.v.test1"><answer senseid="play%2:36:00::"/><context>They <head>play</head> the melody on a flute.</context></instance>
<instance id="play.v.test2"><answer senseid="play%2:36:02::"/><context>The actress <head>plays</head> two roles.</context></instance>
</lexelt>
<lexelt item="light.a">
<instance id="light.a.test0"><answer senseid="light%3:00:01::"/><context>A feather is <head>light</head>, and a stone is heavy.</context></instance>
<instance id="light.a.test1"><answer senseid="light%3:00:05::"/><context>Choose a <head>light</head> shade of yellow.</context></instance>
</lexelt>
<lexelt item="take_place.v">
<instance id="take_place.v.test0"><answer senseid="take_place%2:30:00::"/><context>A flood <head>took place</head> last spring.</context></instance>
</lexelt>
<lexelt item="quickly.r">
<instance id="quickly.r.test0"><answer senseid="quickly%4:02:00::"/><context>He ran <head>quickly</head> across the court.</context></instance>
</lexelt>
<lexelt item="plant.n">
<instance id="plant.n.test0"><answer senseid="plant%1:06:01::"/><context>Workers at the steel <head>plant</head> went on strike.</context></instance>
</lexelt>
</corpus>
