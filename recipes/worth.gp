# Draws worth.dat, which worth.mk makes, as a PNG on standard output.
set terminal pngcairo size 720,420 font 'sans,10' linewidth 1.6 noenhanced
untrained = real(system('tail -1 worth.dat'))
set grid linecolor 'grey80'
set logscale x
set offsets graph 0.05, graph 0.05, 1, 1
set xlabel 'TFLOP of pre-training'
set ylabel 'accuracy from few labels (median and range of the seeds)'
set key top left
plot for [i=0:2] 'worth.dat' index i with yerrorlines pointtype 7 title word('ELECTRA MCL laptop', i + 1), \
    untrained dashtype 2 linecolor 'grey40' title 'no pre-training'
