# Draws curves.dat, which curves.mk makes, as a PNG on standard output.
set terminal pngcairo size 1200,360 font 'sans,10' linewidth 1.6 noenhanced
set multiplot layout 1,3
set grid linecolor 'grey80'
set xlabel 'step'
set xtics rotate by 30 right
set rmargin 3
set autoscale xfixmax
curves(field) = sprintf("plot for [i=0:*] 'curves.dat' index i using 1:%d with lines title columnheader(1)", field)

set key off
set title 'replace rate (share of tokens replaced)'
eval curves(3)
set key top right
set title 'rtd loss'
eval curves(2)
set key off
set title 'replace accuracy (share of them flagged)'
eval curves(4)
unset multiplot
