<?xml version="1.0" encoding="UTF-8"?>
<corpus lang="en">
<lexelt item="bank.n">
<instance id="bank.n.dev0"><answer senseid="bank%1:14:00::"/><context>A clerk at the <head>bank</head> counted the cash.</context></instance>
<instance id="bank.n.dev1"><answer senseid="bank%1:17:01::"/><context>The flood rose above the <head>bank</head> of the river.</context></instance>
</lexelt>
<lexelt item="bass.n">
<instance id="bass.n.dev0"><answer senseid="bass%1:13:02::"/><context>Trout and <head>bass</head> live in this river.</context></instance>
<instance id="bass.n.dev1"><answer senseid="bass%1:07:01::"/><context>The tune moves down into the <head>bass</head>.</context></instance>
</lexelt>
<lexelt item="play.v">
<instance id="play.v.dev0"><answer senseid="play%2:33:00::"/><context>The coach let him <head>play</head> in the final.</context></instance>
<instance id="play.v.dev1"><answer senseid="play%2:36:00::"/><context>The orchestra <head>plays</head> music all night.</context></instance>
<instance id="play.v.dev2"><answer senseid="play%2:36:02::"/><context>He <head>played</head> the villain in that drama.</context></instance>
</lexelt>
<lexelt item="light.a">
<instance id="light.a.dev0"><answer senseid="light%3:00:01::"/><context>She could lift the <head>light</head> suitcase.</context></instance>
<instance id="light.a.dev1"><answer senseid="light%3:00:05::"/><context>The sky turned a pale, <head>light</head> grey.</context></instance>
</lexelt>
<lexelt item="take_place.v">
<instance id="take_place.v.dev0"><answer senseid="take_place%2:30:00::"/><context>The match will <head>take place</head> on Friday.</context></instance>
</lexelt>
<lexelt item="quickly.r">
<instance id="quickly.r.dev0"><answer senseid="quickly%4:02:00::"/><context>She counted the money <head>quickly</head>.</context></instance>
</lexelt>
</corpus>
