_target_: pyro_embedalign.evaluation.ibm.IBM
model1_iterations: 10
model2_iterations: 0
