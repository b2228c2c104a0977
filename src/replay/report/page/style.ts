export const STYLE = `
:root { color-scheme: light dark;
	--page: light-dark(#fff, #0d1117); --panel: light-dark(#f6f8fa, #161b22); --rule: light-dark(#d8dee4, #30363d);
	--text: light-dark(#1f2328, #e6edf3); --dim: light-dark(#59636e, #9198a1) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 920px; margin: 2rem auto; padding: 0 1rem;
	background: var(--page); color: var(--text); overflow-wrap: anywhere; font-variant-numeric: tabular-nums }
h1 { font-size: 1.5rem } h2 { margin: 2.25rem 0 .25rem; font-size: 1.25rem } h3 { margin: 1.75rem 0 0; font-size: 1rem }
p { margin: .25rem 0 .75rem; color: var(--dim) }
.verdict { margin-bottom: .75rem; padding: .75rem 1rem; border-radius: 8px; background: var(--panel) }
.verdict p { margin: .5rem 0; color: inherit } .verdict p:first-child { font-size: 1.15rem; font-weight: 600 }

.pi { color: var(--text) } .thermos { color: light-dark(#bc4c00, #f0883e) } .tuned { color: light-dark(#0969da, #58a6ff) }
.gain { color: light-dark(#1a7f37, #4ac26b) } .loss { color: light-dark(#cf222e, #ff7b72) }

.table { overflow-x: auto }
@media (width < 860px) { .table { padding-right: 2rem; mask: linear-gradient(to left, transparent, #000 2rem) } }
table { border-spacing: 0; width: 100%; margin-top: .75rem; font-size: 13px; white-space: nowrap }
th, td { padding: .25rem .5rem; text-align: right; border-bottom: 1px solid var(--rule) }
th { white-space: normal; overflow-wrap: normal; vertical-align: bottom }
tr > :first-child { position: sticky; left: 0; padding-left: 0; background: var(--page); text-align: left }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem; font-size: 13px }
dt { font-weight: 600 } dd { margin: 0; color: var(--dim) }
@media (width < 600px) {
	dl { display: block } dd { margin-bottom: .35rem }
	tr > :first-child { min-width: 6.25rem; white-space: normal; overflow-wrap: normal }
}

svg { width: 100%; overflow: visible }
text { font-size: 12px; fill: var(--dim); dominant-baseline: central }
.up { text-anchor: end } .across { text-anchor: middle } .grid { stroke: var(--rule) }
.cost { padding: 0 134px 0 60px }
.dot line { stroke: currentColor; stroke-opacity: .6; stroke-dasharray: 1 4 } .dot :is(circle, text) { fill: currentColor }
.dot.pi circle { fill: none; stroke: currentColor; stroke-width: 2 } .dot.pi text { font-weight: bold }
.contexts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)); gap: 1rem 1.5rem; margin-top: .75rem }
figure { display: grid; align-content: space-between; margin: 0; padding-left: 46px }
figcaption { margin-left: -46px; font-size: 13px }
path { fill: none; stroke: currentColor; stroke-width: 4; stroke-opacity: .6; vector-effect: non-scaling-stroke }
path.pi { stroke-width: 1.25; stroke-opacity: 1; stroke-dasharray: 4 2 }
.break { fill: var(--dim); fill-opacity: .18 } .break.long { fill-opacity: .45 }

details { padding: .5rem 0; border-top: 1px solid var(--rule) }
details p { margin: .5rem 0 0; font-size: 13px }
.left-out { margin-bottom: .75rem; padding: .5rem 1rem; border: 1px solid light-dark(#9a6700, #d29922); border-radius: 8px }
summary { cursor: pointer } summary small { display: block; margin-left: 1.1em; color: var(--dim) }`;
